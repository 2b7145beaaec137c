# One changed file can break another, and pre-commit never passes a deleted one, so both hooks look at everything.
- id: aug-lsp
  name: aug-lsp
  description: Check August native declarations against their descriptor, header and library.
  entry: aug-lsp --check
  language: python
  pass_filenames: false
  always_run: true
- id: aug-lsp-breaking
  name: aug-lsp breaking
  description: Refuse changes to the descriptor or the exports that break the package's users.
  entry: aug-lsp breaking
  args: [--against, HEAD]
  language: python
  pass_filenames: false
  always_run: true
