import Tensor from bindings
import TensorError from contracts

extern C _tensor(List<float> values) returns own Tensor unless TensorError
extern C _add(Tensor left, Tensor right) returns own Tensor unless TensorError
extern C _mul(Tensor left, Tensor right) returns own Tensor unless TensorError
extern C _sum(Tensor tensor) returns float unless TensorError
extern C _values(Tensor tensor) returns List<float> unless TensorError
extern C _liveTensors() returns int
extern C _liveBuffers() returns int

/** A tensor that holds a copy of these values. */
tensor(List<float> values) returns own Tensor:
    unsafe:
        return _tensor(values)

/** The sum, item by item. A tensor of one item stretches to the other's length. */
add(Tensor left, Tensor right) returns own Tensor:
    unsafe:
        return _add(left, right)

// >>> own Tensor prices = tensor(values=[1.0, 2.5])
// >>> own Tensor rate = tensor(values=[4.0])
// >>> multiply(left=prices, right=rate)
// Tensor [4.0, 10.0]
/** The product, item by item. It stretches as `add` does. */
multiply(Tensor left, Tensor right) returns own Tensor:
    unsafe:
        return _mul(left, right)

/** All the items added up. */
sum(Tensor tensor) returns float:
    unsafe:
        return _sum(tensor)

/** The items, in order. */
values(Tensor tensor) returns List<float>:
    unsafe:
        return _values(tensor)

/** How many tensors and result buffers the library holds. */
live() returns int:
    unsafe:
        return _liveTensors() + _liveBuffers()
