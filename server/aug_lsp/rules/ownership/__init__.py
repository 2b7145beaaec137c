"""Rules about who owns a resource, such as a use after a move.

`modifiers.py` covers an entry and its extern; `moves.py` and `storage.py` word faults in bodies.
"""
