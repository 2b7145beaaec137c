/** The library refused an operation. */
ZstdError(int code, string message) implements Error:
    pass
