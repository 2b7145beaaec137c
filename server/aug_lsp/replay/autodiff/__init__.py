"""Derivatives of a program, as more steps of the same program.

`forward.jvp` and `reverse.grad` apply a rule to each step between a local and the outputs. For `x * x`, `grad` appends
steps that compute `x + x`. Only arithmetic and the known tensor functions have rules.
"""
