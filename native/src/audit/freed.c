/* Whether a pointer was freed, found without reading through it or relying on an allocator's layout. */
#define _DEFAULT_SOURCE
#include <errno.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "aug_native.h"

/* Allocators keep small freed blocks in a short list for each size. glibc cuts the smallest size from all the rest. */
#ifdef __APPLE__
enum { SMALLEST = 16 };
#else
enum { SMALLEST = 24 };
#endif
enum { SIZE_STEP = 16, LARGEST_LISTED = 1032, LIST_LENGTH = 32, UNLISTED = 4096 };

static int take(void **taken, size_t size, size_t count, uintptr_t wanted) {
    while (count--) {
        void **block = malloc(size);
        if (!block) return 0;
        *block = *taken;
        *taken = block;
        if (wanted - (uintptr_t)block < size) return 1;
    }
    return 0;
}

/* Takes up to `spare` bytes from malloc and gives them back. Memory that it hands out was certainly free. */
AUG_EXPORT int aug_lsp_is_free(uintptr_t address, size_t spare) {
    void *taken = NULL;
    int found = 0;
    for (size_t size = SMALLEST; !found && size <= LARGEST_LISTED; size += SIZE_STEP)
        found = take(&taken, size, LIST_LENGTH, address);
    found = found || take(&taken, UNLISTED, 1, address) || take(&taken, SMALLEST, spare / SMALLEST, address);
    while (taken) {
        void *next = *(void **)taken;
        free(taken);
        taken = next;
    }
    return found;
}

/* A large block goes back to the system when it is freed. */
AUG_EXPORT int aug_lsp_is_unmapped(uintptr_t address) {
    uintptr_t page = (uintptr_t)sysconf(_SC_PAGESIZE);
    return msync((void *)(address - address % page), page, MS_ASYNC) != 0 && errno == ENOMEM;
}
