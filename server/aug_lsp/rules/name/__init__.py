"""The `name` family: the names of variables and members. `semantics` finds the faults, and these rules word them."""
