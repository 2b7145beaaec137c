"""The instruments that show whether a library keeps its promises. They know of calls, and nothing of source code."""
