export TensorError from contracts
export predict from fit
export loss from fit
