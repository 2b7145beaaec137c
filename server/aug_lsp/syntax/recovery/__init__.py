"""Explains text that tree-sitter rejected, and finds the smallest parts to leave out of it.

tree-sitter tells that a text is wrong, but neither where nor why, and the tree it recovers may join the halves of
different declarations. So a rejected text is read again by recursive descent. That pass builds nothing: it gives
problems and broken ranges, and tree-sitter then parses the text with those ranges masked. A test holds the two
readers to the same language.
"""
