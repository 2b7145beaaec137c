/* The bundled library: one-dimensional float64 tensors that behave as PyTorch's do.
 *
 * A function with an error record returns 0, or a code below with its outputs cleared. No input is kept or
 * changed, and every function may be called from any thread. */
#ifndef AUG_TENSOR_H
#define AUG_TENSOR_H

#include "aug_native.h"

#ifdef __cplusplus
extern "C" {
#endif

enum { AUG_TENSOR_BAD_ARGUMENT = 1, AUG_TENSOR_LENGTHS_DIFFER = 2, AUG_TENSOR_OUT_OF_MEMORY = 3 };

typedef struct aug_tensor aug_tensor;

AUG_EXPORT int32_t aug_torch_tensor_from_f64_v1(const double *values, uint64_t count, aug_tensor **out,
                                                aug_native_error_v1 *error);
AUG_EXPORT void aug_torch_tensor_release_v1(aug_tensor *tensor);

/* Item by item. A tensor of one item stretches to the other's length, even to none. */
AUG_EXPORT int32_t aug_torch_tensor_add_v1(const aug_tensor *left, const aug_tensor *right, aug_tensor **out,
                                           aug_native_error_v1 *error);
AUG_EXPORT int32_t aug_torch_tensor_mul_v1(const aug_tensor *left, const aug_tensor *right, aug_tensor **out,
                                           aug_native_error_v1 *error);

/* Pairwise, so that rounding error grows with the logarithm of the length. */
AUG_EXPORT int32_t aug_torch_tensor_sum_v1(const aug_tensor *tensor, double *out, aug_native_error_v1 *error);

/* A copy of the items, which is never null. */
AUG_EXPORT int32_t aug_torch_tensor_values_v1(const aug_tensor *tensor, double **out, uint64_t *count,
                                              aug_native_error_v1 *error);
AUG_EXPORT void aug_torch_values_release_v1(double *values);

/* How many tensors, and how many copies of items, have not been released. */
AUG_EXPORT int64_t aug_probe_live_tensors_v1(void);
AUG_EXPORT int64_t aug_probe_live_buffers_v1(void);

/* DLPack. The result shares the tensor's items, or a copy of them, and keeps them until its deleter runs, even
 * after the tensor is released. Null when memory runs out. */
struct DLManagedTensorVersioned;
struct DLManagedTensor;
AUG_EXPORT struct DLManagedTensorVersioned *aug_tensor_export_versioned_v1(aug_tensor *tensor, uint8_t copy);
AUG_EXPORT struct DLManagedTensor *aug_tensor_export_legacy_v1(aug_tensor *tensor, uint8_t copy);
AUG_EXPORT int64_t aug_probe_live_exports_v1(void);

#ifdef __cplusplus
}
#endif

#endif
