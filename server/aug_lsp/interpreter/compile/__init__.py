"""Compiles syntax trees to Python closures.

`interpreter.Interpreter` maps each type of node to a function that takes a `Body` and the node. An expression becomes
`Code`, from a frame to a value; a statement becomes a `Step`, from a frame to a jump or None. For example, `x = 1`
becomes a step that stores 1 in the slot of `x`. Invalid code compiles to a closure that raises, so the rest still runs.
"""
