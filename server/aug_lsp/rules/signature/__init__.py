"""Rules about an extern's parameters and result, such as `int` where the entry says `f64`.

`binding_differences.py` passes each difference from the entry here; `externs.py` checks an extern on its own.
"""
