"""Explains text that tree-sitter rejected, and finds the smallest parts to leave out of it.

tree-sitter tells that a text is wrong, but neither where nor why, and the tree it recovers may join the halves of
different declarations. So `items.diagnose` reads a rejected text again by recursive descent. It builds no nodes: for
`x += 1` it gives one problem with a fix, and the statement's range, which is masked before tree-sitter tries again.
A test requires the two parsers to accept the same language.

Each function takes the shared `Parser` as `p` and reads one construct. From the top down, the modules are `items`,
`modules`, `statements`, `expressions`, and then `signatures`, `text` and `blocks`. A lower module that needs a higher
one's construct is passed the function that reads it.
"""
