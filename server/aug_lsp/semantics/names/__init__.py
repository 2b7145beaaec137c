"""Name resolution: what each name in August code refers to.

`symbols` lists a file's declarations, and `imports.scope` adds its imports to make the top-level scope.
`scopes.file_scopes` resolves the names inside bodies in one pass, and gives the table in `variables`. The checker, the
editor features and the interpreter all read that table. In `x = 1; if true { x = 2; y = x }`, it maps every `x` to
binding 0 and says that the first declares and the second assigns; `y` is binding 1, and ends with its block.
"""
