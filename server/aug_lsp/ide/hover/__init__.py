"""Hover in August source, the descriptor and the manifest.

The entry point is `hover.hover`. It resolves the name under the pointer, and builds a `Page` for its target: the
header, the doc comment, and then facts from the descriptor entry or from inference. For example, an extern's page says
who owns each argument, what it throws, and against which header its C prototype was verified.
"""
