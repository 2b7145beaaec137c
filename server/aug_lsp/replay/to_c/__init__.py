"""Prints programs as one C11 file that makes the same calls without August.

`reproducer.reproducer` writes a statement or two for each step, such as `must(demo_make_v1(1, &box, &error));`. The
declarations come from `codegen.c`, so they agree with the package's generated header.
"""
