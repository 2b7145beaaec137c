"""Compares the C headers that declare a package's symbols with its descriptor.

`report.header_report` is the entry point. It picks the headers, has Clang read them for each of the manifest's targets,
and compares each prototype with the C signature that its entry calls for. For example, `int32_t f(int32_t)` against an
`i64` parameter gives one `Mismatch`, with the targets on which it holds.

`sources.source_report` and `debug_info.debug_report` do the same for the adapter's definitions and a library's DWARF,
with the looser comparison of `calls.py`.
"""
