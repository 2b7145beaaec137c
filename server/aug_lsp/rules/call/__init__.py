"""Rules about calls, such as an extern called outside `unsafe`.

`body_faults.py` passes each module here the faults that the walk of a body recorded.
"""
