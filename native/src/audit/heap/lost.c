/* Finds the live blocks that nothing points to, as a conservative garbage collector would.
 * Any word in the process's writable memory counts as a pointer, so a cache or a pool is never taken for lost. */
#define _DEFAULT_SOURCE
#include "aug_native.h"
#include "heap.h"

#ifdef WATCHES_HEAP
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

/* A pointer may carry a tag in its top bits. */
#define ADDRESS_BITS (((uintptr_t)1 << 48) - 1)
enum { CHUNK_BYTES = 64 << 10 };

static struct block *to_scan;

/* `step` is the distance between words, which is 1 where a packed structure may hold a pointer. */
static void reach_from(const char *memory, size_t size, size_t step) {
    for (size_t at = 0; at + sizeof(uintptr_t) <= size; at += step) {
        uintptr_t word;
        memcpy(&word, memory + at, sizeof word);
        struct block *block = word ? block_around(word & ADDRESS_BITS) : NULL;
        if (!block || !block->is_live || block->is_reached) continue;
        block->is_reached = true;
        block->next_to_scan = to_scan;
        to_scan = block;
    }
}

/* It reads through the kernel, since another thread may unmap the range meanwhile. */
static void reach_from_range(int memory, uintptr_t start, uintptr_t end) {
    static char chunk[CHUNK_BYTES];
    for (uintptr_t at = start; at < end; at += CHUNK_BYTES) {
        ssize_t size = pread(memory, chunk, end - at < CHUNK_BYTES ? end - at : CHUNK_BYTES, (off_t)at);
        if (size > 0) reach_from(chunk, (size_t)size, sizeof(uintptr_t));
    }
    memset(chunk, 0, sizeof chunk);
}

AUG_EXPORT int aug_lsp_is_watchers_memory(uintptr_t address) { return blocks_own(address); }

/* Notes each live block that was made while `running` was at least `since`. With `ranges`, which are pairs of a start
 * and an end, it leaves out the blocks that can be reached from them. Returns 0 if they cannot be read. */
AUG_EXPORT int aug_lsp_note_lost(int64_t since, const uintptr_t *ranges, size_t count) {
    int memory = count ? open("/proc/self/mem", O_RDONLY | O_CLOEXEC) : -1;
    if (count && memory < 0) return 0;
    blocks_lock();
    for (struct block *block = blocks_newest(); block; block = block->next) block->is_reached = false;
    for (size_t at = 0; at < count; at++) reach_from_range(memory, ranges[2 * at], ranges[2 * at + 1]);
    while (to_scan) {
        struct block *block = to_scan;
        to_scan = block->next_to_scan;
        reach_from(block->start, block->size, block->size <= CHUNK_BYTES ? 1 : sizeof(uintptr_t));
    }
    for (struct block *block = blocks_newest(); block; block = block->next)
        if (!block->is_reached && block->made.running >= since)
            note_misuse(LOST, block, (uintptr_t)block->start, &block->made);
    blocks_unlock();
    if (count) close(memory);
    return 1;
}
#endif
