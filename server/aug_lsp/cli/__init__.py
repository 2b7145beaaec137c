"""The command line: arguments, output formats and exit status.

`main.main` picks a module of `commands/` and imports only that one, which keeps start-up short. A command builds a
`Snapshot` from its options, asks the layers below for findings, and hands a `Report` to a module of `formats/`. For
example, `aug-lsp --check --format json` runs `commands/check.py` and `checking.py`, and prints with `formats/json.py`.
A command that cannot do its work raises `CannotRun`, which exits with 2.
"""
