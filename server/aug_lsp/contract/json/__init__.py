"""Reads, validates and edits JSON files, as the compiler's `JSON.parse` sees them.

The entry point is `document.JsonDocument`. `parser` gives the value or explains the syntax error, and `scanner` finds
positions only when one is asked for, since a clean file needs none. Values are addressed by pointer:
`document.locate(("functions", 0, "name"))` is the range of the first function's name. `schema_faults` validates
against a JSON Schema, and `edits` changes a value without disturbing the layout.
"""
