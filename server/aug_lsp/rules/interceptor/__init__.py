"""The rules about interceptors: their shape, `next`, and the annotations that apply them."""
