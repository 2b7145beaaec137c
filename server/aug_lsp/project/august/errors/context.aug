/** An error, with what was being attempted and where. `catch ContextError<E>` fits only when the cause is an `E`. */
error ContextError<E implements Error>(string operation, E cause, Tuple<string, int, int> location)

/** Wraps an error without throwing it. Give `sourceLocation()` as the location. */
errorContext<E implements Error>(E cause, string operation, Tuple<string, int, int> location) returns ContextError<E>:
    return ContextError<E>(cause, operation, location)
