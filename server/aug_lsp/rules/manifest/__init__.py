"""Rules about aug-package.json, main.yaml and aug-lsp.toml, such as a stale `bindingsSha256`.

`invalid_manifest.py` reports what the manifest's reader found; the other checks compare it with the files around it.
`repin.with_repin` keeps the digest right when a fix edits the descriptor.
"""
