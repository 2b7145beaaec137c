import PortsError from contracts

extern C _parsePort(string text) returns int unless PortsError

/** Reads a TCP port's number. */
parsePort(string text) returns int unless PortsError:
    unsafe:
        return _parsePort(text)

test parsePort:
    when text:
        it reads_a_number:
            assert(parsePort(text="8080") == 8080)
