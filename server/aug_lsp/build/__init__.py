"""The one way to compile and link C and C++. Checking never imports it.

    recipe = recipe_for(snapshot, root)              # what the settings ask for, as plain data, or None
    libraries = build(recipe, variant, progress)     # up to date, or it raises `BuildFailed` or `CannotBuild`

`recipe` reads the settings. `builder` runs a `build` command, or has `incremental` compile `sources` into the `cache`.
`toolchain` finds and runs the compiler and pkg-config, `compiler_output` turns what they print into findings, and
`installing` says what to install. `evaluation.building` makes the result the library that a session loads.
`linking` makes a loadable library out of static archives and other files that are already built.
"""
