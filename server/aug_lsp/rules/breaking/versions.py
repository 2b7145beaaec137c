"""Which version numbers announce a breaking change."""


def next_breaking(version: str) -> str:
    """The lowest release that may break users of this one: the first number that is not 0 goes up."""
    numbers = _numbers(version)
    first = next((index for index, number in enumerate(numbers) if number), len(numbers) - 1)
    raised = (*numbers[:first], numbers[first] + 1, 0, 0)[:3]
    return ".".join(map(str, numbers if _is_prerelease(version) else raised))


def announces_break(old: str, new: str) -> bool:
    """A prerelease promises nothing, so after one any other version that is not lower will do."""
    return new != old and _numbers(new) >= _numbers(next_breaking(old))


def _numbers(version: str) -> tuple[int, ...]:
    # Python refuses to convert thousands of digits.
    return tuple(int(number[:100]) for number in version.partition("-")[0].split("."))


def _is_prerelease(version: str) -> bool:
    return "-" in version
