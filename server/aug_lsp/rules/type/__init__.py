"""The `type` family: values that do not fit where they stand. `semantics.types.infer` finds the faults."""
