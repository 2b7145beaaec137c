import before and between and demand and folded and numberIn and without from pieces

/** An absolute `http` or `https` URL in ASCII, of 8192 bytes at most. It has a host name, and no user or fragment. */
record HttpUrl(string text) unless ConversionError:
    initialize:
        scheme = before(text, separator="://")
        demand(condition=text.length() <= 8192 and {"http", "https"}.contains(value=folded(text=scheme)))
        rest = between(text, start=scheme.length() + 3, end=text.length())
        authority = before(text=before(text=rest, separator="/"), separator="?")
        host = before(text=authority, separator=":")
        _requireHost(host)
        if host != authority:
            _requirePort(digits=between(text=authority, start=host.length() + 1, end=authority.length()))
        _requirePathAndQuery(text=between(text=rest, start=authority.length(), end=rest.length()))

/** The same as `HttpUrl(text)`. */
parseHttpUrl(string text) returns HttpUrl unless ConversionError:
    return HttpUrl(text)

/** The text, as it was given. */
formatHttpUrl(HttpUrl value) returns string:
    return value.text

_requireHost(string host) unless ConversionError:
    // A host without any letter would be an IP address.
    letters = without(text=host, unwanted=[".", "-", "0", "1", "2", "3", "4", "5", "6", "7", "8", "9"])
    demand(condition=host.length() <= 253 and letters != "" and without(text=host, unwanted=["_", "~"]) == host)
    for label in host.split(separator="."):
        demand(condition=label.isToken(min=1, max=63))
        demand(condition=not label.startsWith(prefix="-") and not label.endsWith(suffix="-"))

_requirePort(string digits) unless ConversionError:
    port = numberIn(digits)
    demand(condition=digits.length() <= 5 and 1 <= port and port <= 65535)

_requirePathAndQuery(string text) unless ConversionError:
    signs = ["/", "?", "%", ":", "@", "!", "$", "&", "'", "(", ")", "*", "+", ",", ";", "="]
    demand(condition=without(text, unwanted=signs).isToken(min=0, max=8192))
    followsPercent = false
    for piece in text.split(separator="%"):
        if followsPercent:
            pair = folded(text=between(text=piece, start=0, end=2))
            demand(condition=without(text="0" + pair, unwanted=["a", "b", "c", "d", "e", "f"]).isDecimal())
        followsPercent = true
