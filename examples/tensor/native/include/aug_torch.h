/* The C side of ../../native.abi.json, and a multiply for examples/least-squares. */
#ifndef AUG_TORCH_H
#define AUG_TORCH_H

#include <stdint.h>

#define AUG_TORCH_API __attribute__((visibility("default")))

#ifdef __cplusplus
#define AUG_NOEXCEPT noexcept
extern "C" {
#else
#define AUG_NOEXCEPT
#endif

typedef struct {
    int32_t code;
    uint32_t message_length;
    unsigned char message[512];
} aug_native_error_v1;

typedef struct aug_torch_tensor aug_torch_tensor;

AUG_TORCH_API int32_t aug_torch_tensor_from_f64_v1(const double *values, uint64_t count, aug_torch_tensor **out,
                                                   aug_native_error_v1 *error) AUG_NOEXCEPT;
AUG_TORCH_API int32_t aug_torch_tensor_add_v1(const aug_torch_tensor *left, const aug_torch_tensor *right,
                                              aug_torch_tensor **out, aug_native_error_v1 *error) AUG_NOEXCEPT;
AUG_TORCH_API int32_t aug_torch_tensor_mul_v1(const aug_torch_tensor *left, const aug_torch_tensor *right,
                                              aug_torch_tensor **out, aug_native_error_v1 *error) AUG_NOEXCEPT;
AUG_TORCH_API int32_t aug_torch_tensor_sum_v1(const aug_torch_tensor *tensor, double *out,
                                              aug_native_error_v1 *error) AUG_NOEXCEPT;
AUG_TORCH_API int32_t aug_torch_tensor_values_v1(const aug_torch_tensor *tensor, double **out, uint64_t *count,
                                                 aug_native_error_v1 *error) AUG_NOEXCEPT;

AUG_TORCH_API void aug_torch_tensor_release_v1(aug_torch_tensor *tensor) AUG_NOEXCEPT;
AUG_TORCH_API void aug_torch_values_release_v1(double *values) AUG_NOEXCEPT;

AUG_TORCH_API int64_t aug_probe_live_tensors_v1(void) AUG_NOEXCEPT;
AUG_TORCH_API int64_t aug_probe_live_buffers_v1(void) AUG_NOEXCEPT;

#ifdef __cplusplus
}
#endif

#endif
