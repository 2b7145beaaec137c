/* Tensors as DLPack. The deleters are plain C, so a consumer may run them on any thread and at any time. */
#include <stdlib.h>

#include "dlpack_abi.h"
#include "storage.h"

typedef struct {
    union {
        DLManagedTensorVersioned versioned;
        DLManagedTensor legacy;
    } managed;
    aug_tensor *storage;
    int64_t length, stride;
} export_block;

static counter live_exports;

static export_block *export_new(aug_tensor *tensor, uint8_t copy) {
    export_block *block = tensor ? malloc(sizeof *block) : NULL;
    if (!block) return NULL;
    block->storage = copy ? storage_copy(tensor->items, tensor->count) : storage_share(tensor);
    if (!block->storage) {
        free(block);
        return NULL;
    }
    block->length = (int64_t)tensor->count;
    block->stride = 1;
    counter_add(&live_exports, 1);
    return block;
}

static void export_delete(export_block *block) {
    storage_drop(block->storage);
    free(block);
    counter_add(&live_exports, -1);
}

static DLTensor described(export_block *block) {
    return (DLTensor){.data = block->storage->items,
                      .device_type = DLPACK_CPU,
                      .ndim = 1,
                      .type_code = DLPACK_FLOAT,
                      .bits = 64,
                      .lanes = 1,
                      .shape = &block->length,
                      .strides = &block->stride};
}

static void delete_versioned(DLManagedTensorVersioned *self) { export_delete(self->context); }
static void delete_legacy(DLManagedTensor *self) { export_delete(self->context); }

DLManagedTensorVersioned *aug_tensor_export_versioned_v1(aug_tensor *tensor, uint8_t copy) {
    export_block *block = export_new(tensor, copy);
    if (!block) return NULL;
    block->managed.versioned = (DLManagedTensorVersioned){.major = 1,
                                                          .context = block,
                                                          .deleter = delete_versioned,
                                                          .flags = copy ? DLPACK_IS_COPIED : 0,
                                                          .tensor = described(block)};
    return &block->managed.versioned;
}

DLManagedTensor *aug_tensor_export_legacy_v1(aug_tensor *tensor, uint8_t copy) {
    export_block *block = export_new(tensor, copy);
    if (!block) return NULL;
    block->managed.legacy = (DLManagedTensor){.tensor = described(block), .context = block, .deleter = delete_legacy};
    return &block->managed.legacy;
}

int64_t aug_probe_live_exports_v1(void) { return counter_get(&live_exports); }
