import checkedAdd and checkedMultiply from august.math
import before and between and demand and order and padded from pieces

/** A length of time, which may be negative. */
record Duration(int milliseconds)

/** Reads text such as `PT90S` or `-PT1.25S`: seconds only, with up to 16 digits before the point and 3 after it. */
parseDuration(string text) returns Duration unless ConversionError:
    sign = before(text, separator="PT")
    demand(condition=(sign == "" or sign == "-") and text.endsWith(suffix="S"))
    pieces = between(text, start=sign.length() + 2, end=text.length() - 1).split(separator=".")
    seconds = pieces.at(index=0) otherwise ""
    fraction = pieces.at(index=1) otherwise "0"
    demand(condition=pieces.length() <= 2 and seconds.isDecimal() and fraction.isDecimal())
    demand(condition=seconds.length() <= 16 and fraction.length() <= 3)
    thousandths = between(text=fraction + "00", start=0, end=3)
    return Duration(milliseconds=(sign + seconds + thousandths).parseInteger())

/** Writes seconds with three digits after the point, as in `-PT1.250S`. */
formatDuration(Duration value) returns string:
    seconds = padded(number=value.milliseconds / 1000, width=1)
    thousandths = padded(number=value.milliseconds % 1000, width=3)
    if value.milliseconds < 0:
        return $"-PT{seconds}.{thousandths}S"
    return $"PT{seconds}.{thousandths}S"

/** That many seconds. It raises if their milliseconds do not fit an `int`. */
durationFromSeconds(int seconds) returns Duration unless ArithmeticError:
    return Duration(milliseconds=checkedMultiply(left=1000, right=seconds))

/** One after the other. It raises where the sum would wrap. */
addDurations(Duration left, Duration right) returns Duration unless ArithmeticError:
    return Duration(milliseconds=checkedAdd(left=left.milliseconds, right=right.milliseconds))

/** -1, 0 or 1 as `left` is less than, equal to or greater than `right`. */
compareDurations(Duration left, Duration right) returns int:
    return order(left=left.milliseconds, right=right.milliseconds)
