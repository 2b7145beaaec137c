/* Run with `make test`, under ASan and UBSan. */
#include <math.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "aug_tensor.h"
#include "dlpack_abi.h"

#define CHECK(condition) check((condition), #condition, __LINE__)
#define ITEMS(...) (const double[]){__VA_ARGS__}, sizeof(const double[]){__VA_ARGS__} / sizeof(double)
#define NO_ITEMS NULL, 0

static void check(int holds, const char *condition, int line) {
    if (holds) return;
    fprintf(stderr, "%s:%d: failed: %s\n", __FILE__, line, condition);
    exit(1);
}

/* When this is above zero, it counts the allocations until one fails. */
static int failing_allocation;

void *test_malloc(size_t size) { return failing_allocation && --failing_allocation == 0 ? NULL : malloc(size); }

static aug_tensor *tensor(const double *items, size_t count) {
    aug_tensor *made;
    CHECK(aug_torch_tensor_from_f64_v1(items, count, &made, NULL) == 0);
    return made;
}

/* Releases the tensor. */
static int holds(aug_tensor *actual, const double *items, size_t count) {
    double *values;
    uint64_t length;
    CHECK(aug_torch_tensor_values_v1(actual, &values, &length, NULL) == 0 && values);
    int same = length == count && (count == 0 || memcmp(values, items, count * sizeof(double)) == 0);
    aug_torch_values_release_v1(values);
    aug_torch_tensor_release_v1(actual);
    return same;
}

/* Releases the tensor. */
static double sum(aug_tensor *items) {
    double total;
    CHECK(aug_torch_tensor_sum_v1(items, &total, NULL) == 0);
    aug_torch_tensor_release_v1(items);
    return total;
}

static aug_native_error_v1 error;

typedef int32_t operation(const aug_tensor *, const aug_tensor *, aug_tensor **, aug_native_error_v1 *);
static operation *const add = aug_torch_tensor_add_v1, *const multiply = aug_torch_tensor_mul_v1;

/* Releases both operands. Null when the operation fails. */
static aug_tensor *apply(operation *combine, aug_tensor *left, aug_tensor *right) {
    aug_tensor *result = left;
    int32_t status = combine(left, right, &result, &error);
    CHECK((status == 0) == (result != NULL));
    aug_torch_tensor_release_v1(left);
    aug_torch_tensor_release_v1(right);
    return result;
}

static int failed_with(int32_t code, const char *message) {
    return error.code == code && error.message_length == strlen(message) &&
           memcmp(error.message, message, error.message_length) == 0;
}

static void equal_lengths_pair_up(void) {
    CHECK(holds(apply(add, tensor(ITEMS(1, 2, 3)), tensor(ITEMS(4, 5, 6))), ITEMS(5, 7, 9)));
    CHECK(holds(apply(multiply, tensor(ITEMS(1, 2, 3)), tensor(ITEMS(4, 5, -0.0))), ITEMS(4, 10, -0.0)));
}

static void one_item_stretches(void) {
    CHECK(holds(apply(add, tensor(ITEMS(10)), tensor(ITEMS(1, 2))), ITEMS(11, 12)));
    CHECK(holds(apply(multiply, tensor(ITEMS(1, 2)), tensor(ITEMS(10))), ITEMS(10, 20)));
    CHECK(holds(apply(add, tensor(ITEMS(1)), tensor(ITEMS(2))), ITEMS(3)));
    CHECK(holds(apply(add, tensor(ITEMS(1)), tensor(NO_ITEMS)), NO_ITEMS));
    CHECK(holds(apply(multiply, tensor(NO_ITEMS), tensor(ITEMS(1))), NO_ITEMS));
}

static void other_lengths_are_refused(void) {
    CHECK(!apply(add, tensor(ITEMS(1, 2)), tensor(ITEMS(1, 2, 3))));
    CHECK(failed_with(AUG_TENSOR_LENGTHS_DIFFER,
                      "cannot add tensors of 2 and 3 items: the lengths must be equal, or one of them must be 1"));
    CHECK(!apply(multiply, tensor(NO_ITEMS), tensor(ITEMS(1, 2))));
}

static void empty_tensors_work(void) {
    CHECK(holds(apply(add, tensor(NO_ITEMS), tensor(NO_ITEMS)), NO_ITEMS));
    CHECK(sum(tensor(NO_ITEMS)) == 0);
}

static void sums_count_every_item_once(void) {
    double items[600];
    for (size_t count = 1; count <= 600; count++) {
        items[count - 1] = (double)count;
        CHECK(sum(tensor(items, count)) == (double)(count * (count + 1) / 2));
    }
    CHECK(isnan(sum(tensor(ITEMS(INFINITY, 1, -INFINITY)))));
    CHECK(!signbit(sum(tensor(ITEMS(-0.0)))));
}

/* A running total is off by more than 1e-6 here, and eight of them by more than 1e-7. */
static void sums_are_pairwise(void) {
    enum { COUNT = 1000000 };
    static double tenths[COUNT];
    for (size_t at = 0; at < COUNT; at++) tenths[at] = 0.1;
    CHECK(fabs(sum(tensor(tenths, COUNT)) - 100000) < 1e-9);
}

static void null_pointers_are_refused(void) {
    aug_tensor *made;
    double total, *values;
    CHECK(aug_torch_tensor_from_f64_v1(NULL, 1, &made, &error) && !made);
    CHECK(failed_with(AUG_TENSOR_BAD_ARGUMENT, "an argument is a null pointer"));
    CHECK(aug_torch_tensor_from_f64_v1(NO_ITEMS, NULL, NULL));
    CHECK(aug_torch_tensor_sum_v1(NULL, &total, NULL));
    CHECK(aug_torch_tensor_values_v1(NULL, &values, NULL, NULL) && !values);
    CHECK(!apply(add, tensor(ITEMS(1)), NULL));
    CHECK(!aug_tensor_export_versioned_v1(NULL, 0));
    aug_torch_values_release_v1(NULL);
}

static void failed_allocations_are_errors(void) {
    aug_tensor *pair = tensor(ITEMS(1, 2)), *made;
    double *values;
    uint64_t count;
    failing_allocation = 1;
    CHECK(aug_torch_tensor_from_f64_v1(ITEMS(1, 2, 3), &made, &error) && !made);
    CHECK(failed_with(AUG_TENSOR_OUT_OF_MEMORY, "there is not enough memory for 3 items"));
    failing_allocation = 1;
    CHECK(add(pair, pair, &made, NULL) == AUG_TENSOR_OUT_OF_MEMORY && !made);
    failing_allocation = 1;
    CHECK(aug_torch_tensor_values_v1(pair, &values, &count, NULL) == AUG_TENSOR_OUT_OF_MEMORY && !values && !count);
    for (int allocation = 1; allocation <= 2; allocation++) {
        failing_allocation = allocation;
        CHECK(!aug_tensor_export_legacy_v1(pair, 1));
    }
    /* Its size in bytes would wrap around to 8. */
    CHECK(aug_torch_tensor_from_f64_v1((const double[]){1}, (1ull << 61) + 1, &made, NULL) == AUG_TENSOR_OUT_OF_MEMORY);
    aug_torch_tensor_release_v1(pair);
}

static void exports_outlive_their_tensor(void) {
    aug_tensor *pair = tensor(ITEMS(1, 2));
    DLManagedTensorVersioned *shared = aug_tensor_export_versioned_v1(pair, 0);
    DLManagedTensorVersioned *copied = aug_tensor_export_versioned_v1(pair, 1);
    DLManagedTensor *legacy = aug_tensor_export_legacy_v1(pair, 0);
    CHECK(shared->major == 1 && shared->flags == 0 && copied->flags == DLPACK_IS_COPIED);
    CHECK(shared->tensor.shape[0] == 2 && aug_probe_live_exports_v1() == 3);
    ((double *)shared->tensor.data)[1] = 5;
    CHECK(holds(pair, ITEMS(1, 5)) && aug_probe_live_tensors_v1() == 0);
    shared->deleter(shared);
    CHECK(((double *)legacy->tensor.data)[1] == 5 && ((double *)copied->tensor.data)[1] == 2);
    legacy->deleter(legacy);
    copied->deleter(copied);
}

static void *churn(void *common) {
    for (int turn = 0; turn < 20000; turn++) {
        DLManagedTensor *exported = aug_tensor_export_legacy_v1(common, 0);
        CHECK(holds(tensor(ITEMS(1)), ITEMS(1)));
        exported->deleter(exported);
    }
    return NULL;
}

static void counters_are_atomic(void) {
    aug_tensor *common = tensor(ITEMS(1));
    pthread_t threads[4];
    for (size_t at = 0; at < 4; at++) CHECK(pthread_create(&threads[at], NULL, churn, common) == 0);
    for (size_t at = 0; at < 4; at++) pthread_join(threads[at], NULL);
    CHECK(aug_probe_live_tensors_v1() == 1);
    aug_torch_tensor_release_v1(common);
}

static void run(void (*test)(void), const char *name) {
    test();
    CHECK(aug_probe_live_tensors_v1() == 0 && aug_probe_live_buffers_v1() == 0 && aug_probe_live_exports_v1() == 0);
    printf("ok  %s\n", name);
}

#define RUN(test) run(test, #test)

int main(void) {
    RUN(equal_lengths_pair_up);
    RUN(one_item_stretches);
    RUN(other_lengths_are_refused);
    RUN(empty_tensors_work);
    RUN(sums_count_every_item_once);
    RUN(sums_are_pairwise);
    RUN(null_pointers_are_refused);
    RUN(failed_allocations_are_errors);
    RUN(exports_outlive_their_tensor);
    RUN(counters_are_atomic);
    return 0;
}
