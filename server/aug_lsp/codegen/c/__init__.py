"""The one printer of C declarations.

`contract.c_signatures` lowers an entry to a `Signature`, and `header.prototype_text` prints it: `size(text: utf8)`
becomes `int64_t demo_size_v1(const void *text, uint64_t text_length)`. `header.header_text` prints a whole header,
`header_edits` adds to one that exists, and `stubs` prints first definitions, which use `aug_support.h`.
"""
