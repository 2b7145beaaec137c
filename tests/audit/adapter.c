/* The descriptor of examples/tensor in plain C. It is honest until an example of the manual is applied to it. */
#include <locale.h>
#include <math.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "aug_torch.h"

struct aug_torch_tensor {
    const double *items;
    double *copy;
    uint64_t count;
};

static _Atomic int64_t live_tensors, live_buffers;

static int32_t fail(aug_native_error_v1 *error, const char *message) {
    memcpy(error->message, message, strlen(message));
    error->message_length = (uint32_t)strlen(message);
    return error->code = 1;
}

static aug_torch_tensor *new_tensor(uint64_t count) {
    aug_torch_tensor *tensor = malloc(sizeof *tensor);
    tensor->items = tensor->copy = calloc(count + 1, sizeof(double));
    tensor->count = count;
    live_tensors++;
    return tensor;
}

static void drop_negative_zeros(double *items, uint64_t count) {
    for (uint64_t at = 0; at < count; at++) items[at] += 0.0;
}

int32_t aug_torch_tensor_from_f64_v1(const double *values, uint64_t count, aug_torch_tensor **out,
                                     aug_native_error_v1 *error) {
    int all_finite = 1;
    for (uint64_t at = 0; at < count; at++) all_finite &= isfinite(values[at]) != 0;
    if (!all_finite) return fail(error, "an item is not finite");
    aug_torch_tensor *tensor = *out = new_tensor(count);
    memcpy(tensor->copy, values, count * sizeof(double));
    drop_negative_zeros(tensor->copy, count);
    tensor->items = tensor->copy;
    return 0;
}

int32_t aug_torch_tensor_add_v1(const aug_torch_tensor *left, const aug_torch_tensor *right, aug_torch_tensor **out,
                                aug_native_error_v1 *error) {
    *out = new_tensor(left->count == 1 ? right->count : left->count);
    if (left->count == right->count || left->count == 1 || right->count == 1) {
        for (uint64_t at = 0; at < (*out)->count; at++)
            (*out)->copy[at] = left->items[at % left->count] + right->items[at % right->count];
        return 0;
    }
    aug_torch_tensor_release_v1(*out);
    *out = NULL;
    return fail(error, "the lengths differ");
}

int32_t aug_torch_tensor_sum_v1(const aug_torch_tensor *tensor, double *out, aug_native_error_v1 *error) {
    double total;
    total = 0;
    for (uint64_t at = 0; at < tensor->count; at++) {
        total += tensor->items[at];
        sched_yield(); /* Lets calls overlap on one core too. */
    }
    *out = total;
    return 0;
}

int32_t aug_torch_tensor_values_v1(const aug_torch_tensor *tensor, double **out, uint64_t *count,
                                   aug_native_error_v1 *error) {
    *count = tensor->count;
    *out = memcpy(calloc(*count + 1, sizeof(double)), tensor->items, *count * sizeof(double));
    live_buffers++;
    return 0;
}

void aug_torch_tensor_release_v1(aug_torch_tensor *tensor) {
    free(tensor->copy);
    free(tensor);
    live_tensors--;
}

void aug_torch_values_release_v1(double *values) {
    free(values);
    live_buffers--;
}

int64_t aug_probe_live_tensors_v1(void) { return live_tensors; }

int64_t aug_probe_live_buffers_v1(void) {
    return live_buffers;
}
