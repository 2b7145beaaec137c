"""A module for the tensor example, with an owned, a borrowed and a moved value."""

OWNING = """\
import Tensor from bindings
import tensor from api
swap(own Tensor kept, Tensor lent):
    pass
hand_over(Tensor other):
    own Tensor given = tensor(values=[1.0])
    swap(kept=given, lent=other)
"""
