"""Rules about workers and locks, such as a worker that reaches an extern which is not `workerSafe`.

`entries.py` covers the descriptor; `workers.py` and `locks.py` word what `semantics.flow` found in bodies.
"""
