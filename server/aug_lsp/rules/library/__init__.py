"""Rules that compare built libraries with the descriptor and the manifest, such as a symbol that is hidden.

`exports.check_libraries` looks each symbol up in the library's symbol table. `shipping` judges whether
it would load on another machine, and `tarballs` holds an artifact's archive to the manifest. Nothing is loaded.
"""
