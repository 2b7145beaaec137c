"""Rules about errors: an entry's status, its error class, `unless`, and errors that escape a body.

For example, `classes.check_shapes` looks up each class that an entry names and checks its two fields.
"""
