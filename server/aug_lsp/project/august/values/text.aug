import demand from pieces

/** An identifier of 1 to 128 ASCII letters, digits, `-`, `.`, `_` and `~`. */
record TokenId(string text) unless ConversionError:
    initialize:
        demand(condition=text.isToken(min=1, max=128))

/** The same as `TokenId(text)`. */
parseTokenId(string text) returns TokenId unless ConversionError:
    return TokenId(text)

/** The text, as it was given. */
formatTokenId(TokenId value) returns string:
    return value.text

/** Valid UTF-8 whose size in bytes lies within the bounds, which lie within 0 and 1 MiB. */
record BoundedText(string text, int minBytes, int maxBytes) unless ConversionError:
    initialize:
        demand(condition=0 <= minBytes and maxBytes <= 1024 * 1024)
        demand(condition=minBytes <= text.byteLength() and text.byteLength() <= maxBytes)
        // This raises for invalid UTF-8.
        text.codePointLength()

/** The same as `BoundedText(text, minBytes, maxBytes)`. */
parseBoundedText(string text, int minBytes, int maxBytes) returns BoundedText unless ConversionError:
    return BoundedText(text, minBytes, maxBytes)

/** The text, as it was given. */
formatBoundedText(BoundedText value) returns string:
    return value.text
