/** Raises unless the condition holds. */
demand(bool condition) unless ConversionError:
    if not condition:
        throw ConversionError()

/** The text with every one of `unwanted` taken out. */
without(string text, List<string> unwanted) returns string:
    rest = text
    for separator in unwanted:
        rest = rest.split(separator).join(separator="")
    return rest

/** What stands before the first separator, or the whole text if there is none. */
before(string text, string separator) returns string:
    return text.split(separator).at(index=0) otherwise ""

/** The bytes from `start` up to `end`, as text. It raises if there are too few, or if that cuts a character. */
between(string text, int start, int end) returns string unless ConversionError:
    try:
        return text.bytes().slice(start, end).text()
    catch IndexError error:
        throw ConversionError()

/** The value of a run of digits, which has no sign. */
numberIn(string digits) returns int unless ConversionError:
    demand(condition=digits.isDecimal())
    return digits.parseInteger()

/** The number's digits, without a sign, and with zeros in front to fill the width. */
padded(int number, int width) returns string:
    digits = without(text=$"{number}", unwanted=["-"])
    while digits.length() < width:
        digits = "0" + digits
    return digits

/** -1, 0 or 1 as `left` is less than, equal to or greater than `right`. */
order(int left, int right) returns int:
    if left > right:
        return 1
    if left < right:
        return -1
    return 0

/** The text with those capitals made small that occur in URL schemes, hex digits and device names. */
folded(string text) returns string unless ConversionError:
    small = text
    for (search, replacement) in {
        "A": "a", "B": "b", "C": "c", "D": "d", "E": "e", "F": "f", "H": "h", "L": "l", "M": "m",
        "N": "n", "O": "o", "P": "p", "R": "r", "S": "s", "T": "t", "U": "u", "X": "x"
    }:
        small = small.replace(search, replacement)
    return small
