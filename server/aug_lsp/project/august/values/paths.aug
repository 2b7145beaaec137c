import before and demand and folded and without from pieces

/**
 * A relative path that every system accepts: up to 64 names between slashes, and 1024 bytes in all.
 * A name has up to 255 ASCII letters, digits, `.`, `_` and `-`. It does not end in `.` or name a device of Windows.
 */
record PortableRelativePath(string text) unless ConversionError:
    initialize:
        names = text.split(separator="/")
        demand(condition=text.length() <= 1024 and names.length() <= 64 and without(text, unwanted=["~"]) == text)
        for name in names:
            demand(condition=name.isToken(min=1, max=255) and not name.endsWith(suffix="."))
            demand(condition=not _isDevice(stem=folded(text=before(text=name, separator="."))))

/** The same as `PortableRelativePath(text)`. */
parsePortableRelativePath(string text) returns PortableRelativePath unless ConversionError:
    return PortableRelativePath(text)

/** The text, as it was given. */
formatPortableRelativePath(PortableRelativePath value) returns string:
    return value.text

/** The two paths with a slash between them. It raises if that is too long. */
joinPortablePaths(PortableRelativePath left, PortableRelativePath right) returns PortableRelativePath unless ConversionError:
    return parsePortableRelativePath(text=$"{left.text}/{right.text}")

_isDevice(string stem) returns bool:
    for number in [1, 2, 3, 4, 5, 6, 7, 8, 9]:
        if stem == $"com{number}" or stem == $"lpt{number}":
            return true
    return {"aux", "con", "nul", "prn"}.contains(value=stem)
