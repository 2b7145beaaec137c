import Tensor from bindings
import TensorError from contracts

/** Copies the values into a new tensor. */
extern C _tensor(List<float> values) returns own Tensor unless TensorError
extern C _add(Tensor left, Tensor right) returns own Tensor
extern C _sum(own Tensor tensor) returns float unless TensorError
extern C _values(Tensor tensor) returns List<float> unless TensorError
extern C _liveTensors() returns int
extern C _liveBuffers() returns int

/** A tensor that holds a copy of these values. */
tensor(List<float> values) returns own Tensor:
    unsafe:
        return _tensor(values)

// >>> own Tensor left = tensor(values=[1.0, 2.0, 3.0])
// >>> own Tensor right = tensor(values=[4.0, 5.0, 6.0])
// >>> add(left, right)
// Tensor [5.0, 7.0, 9.0]
/** The sum, item by item. A tensor of one item stretches to the other's length. */
add(Tensor left, Tensor right) returns own Tensor:
    unsafe:
        return _add(left, right)

// >>> own Tensor t = tensor(values=[1.0, 2.5])
// >>> sum(tensor=t)
// 3.5
/** All the items added up; zero for an empty tensor. */
sum(Tensor tensor) returns float:
    unsafe:
        return _sum(tensor)

/** The items, in order. */
values(Tensor tensor) returns List<float>:
    unsafe:
        return _values(tensor)

/** How many tensors and result buffers the library holds. */
_live() returns int:
    unsafe:
        return _liveTensors() + _liveBuffers()

test add:
    when lengths:
        it adds_item_by_item:
            own Tensor left = tensor(values=[1.0, 2.0, 3.0])
            own Tensor right = tensor(values=[4.0, 5.0, 6.0])
            own Tensor both = add(left, right)
            assert(values(tensor=both).get(index=2) == 9.0)
            assert(sum(tensor=both) == 21.0)

        it stretches_one_item:
            own Tensor left = tensor(values=[10.0])
            own Tensor right = tensor(values=[1.0, 2.0])
            own Tensor both = add(left, right)
            assert(sum(tensor=both) == 23.0)

        it refuses_unlike_lengths:
            bool refused = false
            try:
                own Tensor left = tensor(values=[1.0, 2.0])
                own Tensor right = tensor(values=[1.0, 2.0, 3.0])
                add(left, right)
            catch TensorError error:
                refused = true
            assert(refused)
            assert(_live() == 0)

test tensor:
    when empty:
        it sums_to_zero:
            own Tensor empty = tensor(values=[])
            assert(sum(tensor=empty) == 0.0)

    when scoped:
        it is_released_with_its_block:
            scope:
                own Tensor kept = tensor(values=[1.0])
                assert(_live() == 1)
            assert(_live() == 0)
