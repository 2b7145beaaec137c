/** The sum. It raises where `+` would wrap. */
checkedAdd(int left, int right) returns int unless ArithmeticError:
    total = left + right
    if (total < left) != (right < 0):
        throw ArithmeticError()
    return total

/** The difference. It raises where `-` would wrap. */
checkedSubtract(int left, int right) returns int unless ArithmeticError:
    difference = left - right
    if (difference > left) != (right < 0):
        throw ArithmeticError()
    return difference

/** The product. It raises where `*` would wrap. */
checkedMultiply(int left, int right) returns int unless ArithmeticError:
    product = left * right
    if left != 0 and checkedDivide(left=product, right=left) != right:
        throw ArithmeticError()
    return product

/** The quotient, cut towards zero. It raises for a divisor of 0, and where `/` would wrap. */
checkedDivide(int left, int right) returns int unless ArithmeticError:
    if right == -1:
        return checkedNegate(value=left)
    return left / right

/** The value with the other sign. It raises for the lowest `int`, which has no such twin. */
checkedNegate(int value) returns int unless ArithmeticError:
    return checkedSubtract(left=0, right=value)

/** The value without its sign. It raises for the lowest `int`. */
checkedAbs(int value) returns int unless ArithmeticError:
    if value >= 0:
        return value
    return checkedNegate(value)

/** Adds from first to last, and raises as soon as the running total would wrap. */
checkedSum(List<int> values) returns int unless ArithmeticError:
    total = 0
    for value in values:
        total = checkedAdd(left=total, right=value)
    return total
