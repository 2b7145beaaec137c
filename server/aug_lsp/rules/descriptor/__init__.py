"""Rules about native.abi.json on its own, such as an unknown key.

`contract.descriptor` finds most faults while it reads, and `invalid_descriptor.check_descriptor` reports them.
"""
