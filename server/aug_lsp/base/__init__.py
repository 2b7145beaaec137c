"""Source text, locations, findings, edits and the query engine. Nothing here knows about August.

Start with `memo.py`: every analysis is a memoised query, which is computed again only when something that it read has
changed. Places are byte offsets everywhere, and `text.py` turns them into lines and columns for output:

    Source(path, b"a\\nbc").lines.position(3)  # Position(line=1, column=1)
"""
