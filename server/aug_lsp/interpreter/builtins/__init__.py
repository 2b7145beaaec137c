"""What the built-in functions, methods and operators do at run time.

`semantics.types.builtins` declares the functions and methods. `builtin_function` and `builtin_method` join a
declaration to the implementation of the same name, and return it as a routine. For example, `[1].get(index=0)` takes
its label from `SHAPES["List"]` and runs `IMPLEMENTATIONS["List"]["get"]`.
"""
