from support.running import unchecked  # noqa: F401
