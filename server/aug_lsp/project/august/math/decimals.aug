import checkedAdd and checkedDivide and checkedMultiply and checkedSubtract from integers

/** The number `coefficient` with `scale` digits, 0 to 18, after its point. 1.5 and 1.50 are unequal records. */
record Decimal(int coefficient, int scale) unless ConversionError:
    initialize:
        _requireScale(scale)

/** Reads text such as `-12.50`, of 64 bytes at most. A point needs digits on both sides. */
parseDecimal(string text) returns Decimal unless ConversionError:
    pieces = text.split(separator=".")
    whole = pieces.at(index=0) otherwise ""
    fraction = pieces.at(index=1) otherwise ""
    hasFraction = pieces.length() == 2 and fraction.isDecimal()
    if text.length() > 64 or not (pieces.length() == 1 or hasFraction):
        throw ConversionError()
    // This refuses ".5" and "-.5", whose digits would parse once they are joined.
    whole.parseInteger()
    return Decimal(coefficient=(whole + fraction).parseInteger(), scale=fraction.length())

/** Writes as many digits after the point as the scale says. */
formatDecimal(Decimal value) returns string:
    (whole, fraction) = _parts(value)
    text = _unsigned(number=whole)
    if value.scale > 0:
        digits = _unsigned(number=fraction)
        while digits.length() < value.scale:
            digits = "0" + digits
        text = $"{text}.{digits}"
    if value.coefficient < 0:
        return "-" + text
    return text

/** The same number at another scale. It raises `ArithmeticError` and never rounds. */
rescaleDecimal(Decimal value, int scale) returns Decimal unless ArithmeticError and ConversionError:
    return divideDecimals(left=value, right=Decimal(coefficient=1, scale=0), scale)

/** The sum, at the larger of the two scales. */
addDecimals(Decimal left, Decimal right) returns Decimal unless ArithmeticError and ConversionError:
    (first, second, scale) = _aligned(left, right)
    return Decimal(coefficient=checkedAdd(left=first, right=second), scale)

/** The difference, at the larger of the two scales. */
subtractDecimals(Decimal left, Decimal right) returns Decimal unless ArithmeticError and ConversionError:
    (first, second, scale) = _aligned(left, right)
    return Decimal(coefficient=checkedSubtract(left=first, right=second), scale)

/** The product, whose scale is the sum of the two. */
multiplyDecimals(Decimal left, Decimal right) returns Decimal unless ArithmeticError and ConversionError:
    coefficient = checkedMultiply(left=left.coefficient, right=right.coefficient)
    return Decimal(coefficient, scale=left.scale + right.scale)

/** The quotient at `scale`. It raises `ArithmeticError` unless that is exact. */
divideDecimals(Decimal left, Decimal right, int scale) returns Decimal unless ArithmeticError and ConversionError:
    _requireScale(scale)
    places = scale + right.scale - left.scale
    dividend = _shifted(number=left.coefficient, places)
    divisor = _shifted(number=right.coefficient, places=-places)
    coefficient = checkedDivide(left=dividend, right=divisor)
    if coefficient * divisor != dividend:
        throw ArithmeticError()
    return Decimal(coefficient, scale)

/** -1, 0 or 1 as `left` is less than, equal to or greater than `right`, whatever their scales. */
compareDecimals(Decimal left, Decimal right) returns int unless ConversionError:
    (leftWhole, leftFraction) = _parts(value=left)
    (rightWhole, rightFraction) = _parts(value=right)
    if leftWhole != rightWhole:
        return _order(left=leftWhole, right=rightWhole)
    // A fraction has 18 digits at most, so padding it to 18 cannot wrap.
    return _order(
        left=leftFraction * _tenTo(power=18 - left.scale), right=rightFraction * _tenTo(power=18 - right.scale)
    )

_requireScale(int scale) unless ConversionError:
    if not (0 <= scale and scale <= 18):
        throw ConversionError()

/** The digits before the point and those after it. Both have the number's sign. */
_parts(Decimal value) returns Tuple<int, int>:
    whole = value.coefficient
    places = value.scale
    while places > 0:
        whole = whole / 10
        places = places - 1
    return (whole, value.coefficient - whole * _tenTo(power=value.scale))

/** Both coefficients at the larger scale, and that scale. */
_aligned(Decimal left, Decimal right) returns Tuple<int, int, int> unless ArithmeticError:
    gap = right.scale - left.scale
    if gap > 0:
        return (_shifted(number=left.coefficient, places=gap), right.coefficient, right.scale)
    return (left.coefficient, _shifted(number=right.coefficient, places=-gap), left.scale)

/** The number with `places` zeros after it. With none or fewer, the number itself. */
_shifted(int number, int places) returns int unless ArithmeticError:
    if places <= 0:
        return number
    return _shifted(number=checkedMultiply(left=number, right=10), places=places - 1)

_tenTo(int power) returns int:
    if power == 0:
        return 1
    return 10 * _tenTo(power=power - 1)

_unsigned(int number) returns string:
    return $"{number}".split(separator="-").join(separator="")

_order(int left, int right) returns int:
    if left == right:
        return 0
    if left < right:
        return -1
    return 1
