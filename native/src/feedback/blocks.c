/* Notes which blocks of the library run, and how often. The compiler puts a call at the start of each block,
 * and a block is known by where that call returns to, as an offset in the library. */
#define _DEFAULT_SOURCE
#include <sys/mman.h>

#include "feedback.h"

#define MOST_BLOCKS 65536
#define EARLY_SLOTS 16384
#define HAS_RUN 0x80

/* Shared with the parent and with later children. */
struct history {
    int64_t any_block;
    uint8_t blocks[]; /* By offset: HAS_RUN, and a bit for each range of counts that a program has had. */
};

bool is_observing;

static struct history *history;
static uintptr_t base, code_size;
static uint8_t *counts; /* By offset, for this program. */
static uint32_t counted[MOST_BLOCKS];
static atomic_uint counted_length;
static uintptr_t early[EARLY_SLOTS]; /* The blocks that constructors ran, before the library's address was known. */

static void mark_as_run(uintptr_t offset) {
    if (history->blocks[offset]) return;
    history->blocks[offset] = HAS_RUN;
    history->any_block = (int64_t)offset;
}

EXPORTED void __wrap___sanitizer_cov_trace_pc(void) {
    uintptr_t offset = CALLER - base;
    if (!history) early[CALLER / 4 % EARLY_SLOTS] = CALLER;
    if (offset >= code_size) return;
    /* At once, since the program may never reach its end. */
    mark_as_run(offset);
    if (!is_observing || counts[offset] == UINT8_MAX) return;
    if (counts[offset] == 0) {
        unsigned at = atomic_fetch_add(&counted_length, 1);
        if (at >= MOST_BLOCKS) return;
        counted[at] = (uint32_t)offset;
    }
    counts[offset]++;
}

EXPORTED bool aug_lsp_attach_feedback(struct history *shared, uintptr_t library_base, uintptr_t size) {
    counts = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (counts == MAP_FAILED) return false;
    history = shared;
    base = library_base;
    code_size = size;
    for (size_t slot = 0; slot < EARLY_SLOTS; slot++)
        if (early[slot] - base < size) mark_as_run(early[slot] - base);
    return true;
}

/* Small counts are told apart, so that one more turn of a loop over a magic number is progress. */
static uint8_t range_bit(uint8_t count) {
    if (count <= 4) return count ? 1 << (count - 1) : 0;
    return count <= 8 ? 0x10 : count <= 32 ? 0x20 : 0x40;
}

/* Returns whether a block ran for the first time, or a new number of times. */
EXPORTED bool aug_lsp_end_program(void) {
    bool is_new = false;
    is_observing = false;
    unsigned length = atomic_exchange(&counted_length, 0);
    for (unsigned at = 0; at < length && at < MOST_BLOCKS; at++) {
        uint32_t offset = counted[at];
        uint8_t bit = range_bit(counts[offset]);
        is_new |= (bit & ~history->blocks[offset]) != 0;
        history->blocks[offset] |= bit;
        counts[offset] = 0;
    }
    return is_new;
}

EXPORTED void aug_lsp_begin_program(void) {
    aug_lsp_end_program();
    forget_comparisons();
    is_observing = true;
}
