/* A tensor's memory, which its handle and its DLPack exports share. */
#ifndef AUG_STORAGE_H
#define AUG_STORAGE_H

#include <stdlib.h>
#include <string.h>

#include "aug_tensor.h"
#include "counter.h"

struct aug_tensor {
    counter owners;
    uint64_t count;
    double items[];
};

/* With one owner and items that are not yet set. Null when memory runs out. */
static inline aug_tensor *storage_new(uint64_t count) {
    if (count > (PTRDIFF_MAX - sizeof(aug_tensor)) / sizeof(double)) return NULL;
    aug_tensor *tensor = malloc(sizeof(aug_tensor) + (size_t)count * sizeof(double));
    if (!tensor) return NULL;
    counter_set(&tensor->owners, 1);
    tensor->count = count;
    return tensor;
}

static inline aug_tensor *storage_copy(const double *items, uint64_t count) {
    aug_tensor *tensor = storage_new(count);
    if (tensor && count) memcpy(tensor->items, items, (size_t)count * sizeof(double));
    return tensor;
}

static inline aug_tensor *storage_share(aug_tensor *tensor) {
    counter_add(&tensor->owners, 1);
    return tensor;
}

static inline void storage_drop(aug_tensor *tensor) {
    if (counter_add(&tensor->owners, -1) == 0) free(tensor);
}

#endif
