export Tensor from bindings
export TensorError from contracts
export tensor from api
export add from api
export sum from api
export values from api
