"""Compares a package with an earlier version, for `aug-lsp breaking`.

`compare.breaks` pairs the descriptors' entries, and `changes.py` describes each difference. `exports.export_breaks`
does the same for what export.aug offers, with `offer.py` and `declarations.py`. `versions.py` serves `--semver`.
"""
