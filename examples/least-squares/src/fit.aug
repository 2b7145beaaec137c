import Tensor from bindings
import TensorError from contracts
import tensor and add and multiply and sum and values and live from api

/** `factor * item + offset` for each item. */
_affine(List<float> items, float factor, float offset) returns own Tensor:
    own Tensor inputs = tensor(values=items)
    own Tensor factors = tensor(values=[factor])
    own Tensor offsets = tensor(values=[offset])
    own Tensor scaled = multiply(left=inputs, right=factors)
    return add(left=scaled, right=offsets)

// >>> predict(xs=[1.0, 2.0, 3.0], slope=2.0, intercept=1.0)
// [3.0, 5.0, 7.0]
/** The line's height at each of `xs`. */
predict(List<float> xs, float slope, float intercept) returns List<float>:
    own Tensor heights = _affine(items=xs, factor=slope, offset=intercept)
    return values(tensor=heights)

// >>> float slope = 1.5
// >>> loss(xs=[1.0, 2.0, 3.0], ys=[3.0, 5.0, 7.0], slope, intercept=1.0)
// 3.5
/** The sum of the squared distances from each of `ys` to the line. Least squares finds the line that minimises it. */
loss(List<float> xs, List<float> ys, float slope, float intercept) returns float:
    own Tensor predicted = _affine(items=xs, factor=slope, offset=intercept)
    own Tensor observed = tensor(values=ys)
    own Tensor minusOne = tensor(values=[-1.0])
    own Tensor negated = multiply(left=observed, right=minusOne)
    own Tensor residuals = add(left=predicted, right=negated)
    own Tensor squares = multiply(left=residuals, right=residuals)
    return sum(tensor=squares)

test loss:
    when fitting:
        it is_zero_on_the_line:
            assert(loss(xs=[1.0, 2.0, 3.0], ys=[3.0, 5.0, 7.0], slope=2.0, intercept=1.0) == 0.0)

        it adds_up_squared_residuals:
            float slope = 1.5
            float intercept = 0.0
            assert(loss(xs=[1.0, 2.0, 3.0], ys=[3.0, 5.0, 7.0], slope, intercept) == 12.5)
            assert(live() == 0)

        it refuses_unpaired_points:
            bool refused = false
            try:
                loss(xs=[1.0, 2.0, 3.0], ys=[3.0, 5.0], slope=2.0, intercept=1.0)
            catch TensorError error:
                refused = true
            assert(refused)
            assert(live() == 0)
