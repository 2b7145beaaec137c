/* A tensor's memory, which its handle and its DLPack exports share. */
#ifndef AUG_STORAGE_H
#define AUG_STORAGE_H

#include "aug_tensor.h"
#include "counter.h"

struct aug_tensor {
    counter owners;
    uint64_t count;
    double items[];
};

/* Both give a tensor with one owner, or null when memory runs out. The items of a new one are not yet set. */
aug_tensor *storage_new(uint64_t count);
aug_tensor *storage_copy(const double *items, uint64_t count);

aug_tensor *storage_share(aug_tensor *tensor);
void storage_drop(aug_tensor *tensor);

#endif
