"""Rules about who owns a resource, such as a use after a move.

`entries.py` and `modifiers.py` cover the descriptor and the extern; `moves.py` and `storage.py` word faults in bodies.
"""
