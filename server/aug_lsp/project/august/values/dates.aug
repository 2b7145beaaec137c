import demand and numberIn and order and padded from pieces

/** A day of the Gregorian calendar, in the years 1 to 9999. */
record CivilDate(int year, int month, int day) unless ConversionError:
    initialize:
        demand(condition=1 <= year and year <= 9999 and 1 <= month and month <= 12)
        demand(condition=1 <= day and day <= _daysIn(year, month))

/** Reads `YYYY-MM-DD`, and nothing else. */
parseCivilDate(string text) returns CivilDate unless ConversionError:
    fields = text.split(separator="-")
    date = CivilDate(
        year=numberIn(digits=fields.at(index=0) otherwise ""),
        month=numberIn(digits=fields.at(index=1) otherwise ""),
        day=numberIn(digits=fields.at(index=2) otherwise "")
    )
    demand(condition=formatCivilDate(value=date) == text)
    return date

/** Writes `YYYY-MM-DD`. */
formatCivilDate(CivilDate value) returns string:
    fields = [
        padded(number=value.year, width=4), padded(number=value.month, width=2), padded(number=value.day, width=2)
    ]
    return fields.join(separator="-")

/** -1, 0 or 1 as `left` is earlier than, the same as or later than `right`. */
compareCivilDates(CivilDate left, CivilDate right) returns int:
    return order(left=_rank(date=left), right=_rank(date=right))

_rank(CivilDate date) returns int:
    return date.year * 10000 + date.month * 100 + date.day

_daysIn(int year, int month) returns int:
    if month == 4 or month == 6 or month == 9 or month == 11:
        return 30
    if month != 2:
        return 31
    if year % 400 == 0 or (year % 4 == 0 and year % 100 != 0):
        return 29
    return 28
