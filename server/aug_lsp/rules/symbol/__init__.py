"""Rules about pairing names, such as an entry with no declaration or one C symbol with two signatures.

Each check indexes entries or declarations by name or symbol, and reports what is left over or clashes.
"""
