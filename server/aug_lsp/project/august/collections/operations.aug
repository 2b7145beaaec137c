/** A yes-or-no question about a value. */
interface Predicate<in T implements optional Data>:
    accepts(T value) returns bool

/** Makes one value from another. */
interface Transformation<in T implements optional Data, out U implements optional Data>:
    apply(T value) returns U

/** Folds one more value into a running total. */
interface Aggregator<in T implements optional Data, U implements optional Data>:
    combine(U total, T value) returns U

/** An order: below zero when `left` goes first, above zero when `right` does, else zero. */
interface Comparator<in T implements optional Data>:
    compare(T left, T right) returns int

/** Integers from the least to the greatest. */
IntegerOrder() implements Comparator<int>:
    compare(int left, int right) returns int:
        if left == right:
            return 0
        return match left < right:
            when true:
                -1
            else:
                1

/** Text in the order of its UTF-8 bytes. */
TextOrder() implements Comparator<string>:
    compare(string left, string right) returns int:
        return left.compare(other=right)

/** A new list of the values that the predicate accepts. */
filter<T implements optional Data>(List<T> values, Predicate<T> predicate) returns List<T>:
    return [value for value in values if predicate.accepts(value)]

/** A new list of the values that the predicate does not accept. */
remove<T implements optional Data>(List<T> values, Predicate<T> predicate) returns List<T>:
    return [value for value in values if not predicate.accepts(value)]

/** The first value that the predicate accepts, or null. */
find<T implements optional Data>(List<T> values, Predicate<T> predicate) returns optional T:
    for candidate in values:
        if predicate.accepts(value=candidate):
            return candidate
    return null

/** A new list of what the transformation makes of each value. */
transform<T implements optional Data, U implements optional Data>(
    List<T> values, Transformation<T, U> transformation
) returns List<U>:
    return [transformation.apply(value) for value in values]

/** `initial` with every value folded in, first to last. */
aggregate<T implements optional Data, U implements optional Data>(
    List<T> values, Aggregator<T, U> aggregator, U initial
) returns U:
    U folded = initial
    for value in values:
        folded = aggregator.combine(total=folded, value)
    return folded

/** A sorted copy, in which values that compare equal keep their order. */
sort<T implements optional Data>(List<T> values, Comparator<T> comparator) returns List<T> unless IndexError:
    return _sorted(values, first=0, count=values.length(), comparator)

/** A copy, from the least integer to the greatest. */
sortIntegers(List<int> values) returns List<int> unless IndexError:
    return sort(values, comparator=IntegerOrder())

/** A copy, in the order of the texts' UTF-8 bytes. */
sortText(List<string> values) returns List<string> unless IndexError:
    return sort(values, comparator=TextOrder())

_sorted<T implements optional Data>(
    List<T> values, int first, int count, Comparator<T> comparator
) returns List<T> unless IndexError:
    List<T> result = []
    if count == 0:
        return result
    if count == 1:
        return [values[first]]
    half = count / 2
    front = _sorted(values, first, count=half, comparator)
    back = _sorted(values, first=first + half, count=count - half, comparator)
    taken = 0
    borrow result:
        for left in front:
            while taken < count - half and comparator.compare(left, right=back[taken]) > 0:
                result.append(value=back[taken])
                taken = taken + 1
            result.append(value=left)
        while taken < count - half:
            result.append(value=back[taken])
            taken = taken + 1
    return result
