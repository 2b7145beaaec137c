"""The `control` family: paths through a body, and the cases of a `match`. `semantics.types.infer` finds the faults."""
