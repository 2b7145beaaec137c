"""The JSON Schemas of this folder ship in the wheel as `aug_lsp.schemas`."""
