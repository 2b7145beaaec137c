#define _DEFAULT_SOURCE /* for madvise */
#include "storage.h"

#include <stdlib.h>
#include <string.h>

#ifdef __linux__
#include <sys/mman.h>
#include <unistd.h>

/* With small pages, a pass over a large tensor spends much of its time on page faults and address translation.
 * This is only advice, so a refusal does not matter. */
static void prefer_huge_pages(void *block, size_t size) {
    if (size < 4 << 20) return;
    size_t page = (size_t)sysconf(_SC_PAGESIZE), skipped = page - (uintptr_t)block % page;
    madvise((char *)block + skipped, size - skipped, MADV_HUGEPAGE);
}
#else
#define prefer_huge_pages(block, size) ((void)0)
#endif

aug_tensor *storage_new(uint64_t count) {
    if (count > (PTRDIFF_MAX - sizeof(aug_tensor)) / sizeof(double)) return NULL;
    size_t size = sizeof(aug_tensor) + (size_t)count * sizeof(double);
    aug_tensor *tensor = malloc(size);
    if (!tensor) return NULL;
    prefer_huge_pages(tensor, size);
    counter_set(&tensor->owners, 1);
    tensor->count = count;
    return tensor;
}

aug_tensor *storage_copy(const double *items, uint64_t count) {
    aug_tensor *tensor = storage_new(count);
    if (tensor && count) memcpy(tensor->items, items, (size_t)count * sizeof(double));
    return tensor;
}

aug_tensor *storage_share(aug_tensor *tensor) {
    counter_add(&tensor->owners, 1);
    return tensor;
}

void storage_drop(aug_tensor *tensor) {
    if (counter_add(&tensor->owners, -1) == 0) free(tensor);
}
