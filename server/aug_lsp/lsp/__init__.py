"""The Language Server Protocol. The only importer of pygls and lsprotocol: it converts and forwards."""
