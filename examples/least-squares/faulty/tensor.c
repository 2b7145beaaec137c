/* A tensor library with one bug, which docs/tracing.md tracks down: summing an empty tensor crashes. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    int32_t code;
    uint32_t message_length;
    char message[512];
} failure;
typedef struct {
    uint64_t count;
    double *items;
} tensor;

static int64_t live_tensors, live_buffers;

static tensor *new_tensor(uint64_t count) {
    tensor *made = malloc(sizeof *made);
    *made = (tensor){count, count ? malloc(count * sizeof(double)) : NULL};
    live_tensors++;
    return made;
}

static int32_t combine(char operation, const tensor *left, const tensor *right, tensor **out, failure *error) {
    if (left->count != right->count && left->count != 1 && right->count != 1) {
        error->message_length = (uint32_t)sprintf(error->message, "the lengths differ");
        return 1;
    }
    *out = new_tensor(left->count == 1 ? right->count : left->count);
    for (uint64_t i = 0; i < (*out)->count; i++) {
        double a = left->items[i % left->count], b = right->items[i % right->count];
        (*out)->items[i] = operation == '+' ? a + b : a * b;
    }
    return 0;
}

int32_t aug_torch_tensor_from_f64_v1(const double *values, uint64_t count, tensor **out, failure *error) {
    (void)error;
    *out = new_tensor(count);
    if (count) memcpy((*out)->items, values, count * sizeof(double));
    return 0;
}

int32_t aug_torch_tensor_add_v1(const tensor *left, const tensor *right, tensor **out, failure *error) {
    return combine('+', left, right, out, error);
}

int32_t aug_torch_tensor_mul_v1(const tensor *left, const tensor *right, tensor **out, failure *error) {
    return combine('*', left, right, out, error);
}

int32_t aug_torch_tensor_sum_v1(const tensor *summed, double *out, failure *error) {
    (void)error;
    *out = summed->items[0];
    for (uint64_t i = 1; i < summed->count; i++) *out += summed->items[i];
    return 0;
}

int32_t aug_torch_tensor_values_v1(const tensor *read, double **out, uint64_t *count, failure *error) {
    (void)error;
    *count = read->count;
    *out = malloc(read->count * sizeof(double) + 1);
    if (read->count) memcpy(*out, read->items, read->count * sizeof(double));
    live_buffers++;
    return 0;
}

void aug_torch_tensor_release_v1(tensor *released) {
    free(released->items);
    free(released);
    live_tensors--;
}

void aug_torch_values_release_v1(double *values) {
    free(values);
    live_buffers--;
}

int64_t aug_probe_live_tensors_v1(void) { return live_tensors; }
int64_t aug_probe_live_buffers_v1(void) { return live_buffers; }
