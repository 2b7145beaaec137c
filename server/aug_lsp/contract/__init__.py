"""Reads a package's descriptor, manifest, C headers and binaries. It knows nothing of August source.

The entry points are `descriptor.read_descriptor`, `manifest.read_manifest`, `header` and `binary`. Each returns what
it could understand together with what was wrong, and does not raise on bad input. A descriptor with
`"kind": "i65"` in one parameter gives one fault, marks that key as faulty, and keeps every other entry usable.
"""
