"""Reads, validates and edits JSON files, as the compiler's `JSON.parse` sees them.

The entry point is `document.JsonDocument`. `parser` gives the value or explains the syntax error, and `scanner` finds
positions only when one is asked for, since a clean file needs none. Values are addressed by pointer:
`document.locate(("functions", 0, "name"))` is the range of the first function's name. `pieces` splits the text into
entries, so that an edit costs only those that it changes. When a decoder (`decoding`) refuses one, `violations` finds
out why from the JSON Schema, and `schema_faults` words that. `edits` changes a value without disturbing the layout.
"""
