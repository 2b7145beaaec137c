"""The pages of the promises that a library can break when it runs, such as keeping a pointer to an input.

There is no check here: `audit.findings` reports these.
"""
