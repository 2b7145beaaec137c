/** The library refused an operation, such as adding tensors of unlike lengths. */
TensorError(int code, string message) implements Error:
    pass
