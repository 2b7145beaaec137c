/** The inputs of `range` describe no list that it may build. */
error RangeError(string message)

/** The integers from `start` towards `end`, which is left out. There may be `limit` of them, a million at most. */
range(int end, int start = 0, int step = 1, int limit = 1000000) returns List<int> unless RangeError:
    if step == 0:
        throw RangeError(message="a step of 0 never reaches the end")
    if not (1 <= limit and limit <= 1000000):
        throw RangeError(message="the limit must lie between 1 and 1000000")
    List<int> numbers = []
    rising = step > 0
    number = start
    wrapped = false
    borrow numbers:
        while not wrapped and number != end and (number < end) == rising:
            if numbers.length() >= limit:
                throw RangeError(message="there are more numbers than the limit allows")
            numbers.append(value=number)
            wrapped = (number + step > number) != rising
            number = number + step
    return numbers
