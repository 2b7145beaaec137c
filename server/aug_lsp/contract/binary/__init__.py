"""Reads the symbols and target of ELF, Mach-O and PE libraries and of archives, without loading them.

The entry point is `reader.read_binary`, which picks a format by the file's first bytes. The result has one `Image`
for each target, or the reason why there is none: `read_binary(path).images[0].offers("crc32")` says whether a
program could link to that function. A path may lead into a `.tar.gz`, which `tarball` reads in place.

`frames.Symbolizer(path).frames_at(address)` gives an address's function, file and line, through `dwarf`.
"""
