"""The `import` family: names and paths that do not resolve, such as `import Tensor from binding`.

Each check asks `semantics.names` what a line or a name means, and suggests a similar name if it means nothing.
"""
