/* The functions of the tensor descriptor. */
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "kernels.h"
#include "storage.h"

static counter live_tensors, live_buffers;

#ifdef __GNUC__
__attribute__((format(printf, 3, 4)))
#endif
static int32_t
fail(aug_native_error_v1 *error, int32_t code, const char *format, ...) {
    if (!error) return code;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf((char *)error->message, sizeof error->message, format, arguments);
    va_end(arguments);
    error->code = code;
    error->message_length = (uint32_t)strlen((char *)error->message);
    return code;
}

static int32_t null_argument(aug_native_error_v1 *error) {
    return fail(error, AUG_TENSOR_BAD_ARGUMENT, "an argument is a null pointer");
}

static int32_t out_of_memory(aug_native_error_v1 *error, uint64_t count) {
    return fail(error, AUG_TENSOR_OUT_OF_MEMORY, "there is not enough memory for %" PRIu64 " items", count);
}

static int32_t hand_over(aug_tensor *tensor, aug_tensor **out) {
    counter_add(&live_tensors, 1);
    *out = tensor;
    return 0;
}

int32_t aug_torch_tensor_from_f64_v1(const double *values, uint64_t count, aug_tensor **out,
                                     aug_native_error_v1 *error) {
    if (out) *out = NULL;
    if (!out || (count && !values)) return null_argument(error);
    aug_tensor *tensor = storage_copy(values, count);
    return tensor ? hand_over(tensor, out) : out_of_memory(error, count);
}

void aug_torch_tensor_release_v1(aug_tensor *tensor) {
    if (!tensor) return;
    storage_drop(tensor);
    counter_add(&live_tensors, -1);
}

static int32_t combine(const elementwise *operation, const aug_tensor *left, const aug_tensor *right, aug_tensor **out,
                       aug_native_error_v1 *error) {
    if (out) *out = NULL;
    if (!left || !right || !out) return null_argument(error);
    const aug_tensor *full = left->count == 1 ? right : left, *other = left->count == 1 ? left : right;
    if (other->count != full->count && other->count != 1)
        return fail(error, AUG_TENSOR_LENGTHS_DIFFER,
                    "cannot %s tensors of %" PRIu64 " and %" PRIu64
                    " items: the lengths must be equal, or one of them must be 1",
                    operation->verb, left->count, right->count);
    aug_tensor *result = storage_new(full->count);
    if (!result) return out_of_memory(error, full->count);
    if (other->count == 1)
        operation->stretched(result->items, full->items, other->items[0], (size_t)full->count);
    else
        operation->paired(result->items, full->items, other->items, (size_t)full->count);
    return hand_over(result, out);
}

int32_t aug_torch_tensor_add_v1(const aug_tensor *left, const aug_tensor *right, aug_tensor **out,
                                aug_native_error_v1 *error) {
    return combine(&aug_addition, left, right, out, error);
}

int32_t aug_torch_tensor_mul_v1(const aug_tensor *left, const aug_tensor *right, aug_tensor **out,
                                aug_native_error_v1 *error) {
    return combine(&aug_multiplication, left, right, out, error);
}

int32_t aug_torch_tensor_sum_v1(const aug_tensor *tensor, double *out, aug_native_error_v1 *error) {
    if (out) *out = 0;
    if (!tensor || !out) return null_argument(error);
    *out = aug_pairwise_sum(tensor->items, (size_t)tensor->count);
    return 0;
}

int32_t aug_torch_tensor_values_v1(const aug_tensor *tensor, double **out, uint64_t *count,
                                   aug_native_error_v1 *error) {
    if (out) *out = NULL;
    if (count) *count = 0;
    if (!tensor || !out || !count) return null_argument(error);
    size_t size = (size_t)tensor->count * sizeof(double);
    double *values = malloc(size ? size : 1);
    if (!values) return out_of_memory(error, tensor->count);
    counter_add(&live_buffers, 1);
    *out = memcpy(values, tensor->items, size);
    *count = tensor->count;
    return 0;
}

void aug_torch_values_release_v1(double *values) {
    if (!values) return;
    free(values);
    counter_add(&live_buffers, -1);
}

int64_t aug_probe_live_tensors_v1(void) { return counter_get(&live_tensors); }
int64_t aug_probe_live_buffers_v1(void) { return counter_get(&live_buffers); }
