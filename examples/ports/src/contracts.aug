/** The library refused an operation. */
PortsError(int code, string message) implements Error:
    pass
