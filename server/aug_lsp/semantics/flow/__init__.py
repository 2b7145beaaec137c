"""What happens inside bodies: the types, moves, errors and calls that connect a declaration to its uses."""
