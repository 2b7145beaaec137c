/** A one-dimensional tensor of 64-bit floats, held by the native library. */
extern C resource Tensor
