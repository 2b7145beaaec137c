"""An interpreter for August, which runs tests, examples and snippets without the compiler.

Make a `compile.interpreter.Interpreter` and pass it to `run_case`, `run_code` or `run_script` in `testing.runner`. Each
function is compiled to Python closures when it is first called: `a + 1` becomes a function of a frame that reads the
slot of `a` and adds one. Types are erased, so operations dispatch on values. The folders are layers, each importing
only those before it: `runtime`, `builtins`, `compile`, `testing`. Processes and findings belong to `evaluation`.
"""
