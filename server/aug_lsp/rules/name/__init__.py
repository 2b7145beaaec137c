"""The `name` family: the names of variables. `semantics.names.scopes` finds the faults, and these rules word them."""
