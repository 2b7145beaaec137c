/* The watcher's allocator.
 *
 * Each shelf is a range of addresses cut into equal slots, so an address leads to its block by division.
 * A fenced block ends at an inaccessible page and becomes inaccessible when it is freed, so a wrong access faults.
 * That costs two system calls, so past a budget blocks are packed together instead. Both kinds have margins of known
 * bytes that show a stray write, and a freed slot waits in a queue before it is used again. */
#define _DEFAULT_SOURCE
#include "heap.h"

#ifdef WATCHES_HEAP
#include <pthread.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define SHELF_BYTES ((size_t)1 << 30)
enum {
    FENCED_SHELVES = 15, /* 1, 2, 4 ... pages. */
    PACKED_SHELVES = 11, /* 64 bytes to 64 KiB. */
    SHELVES = FENCED_SHELVES + PACKED_SHELVES,
    SMALLEST_PACKED = 64,
    MOST_SLOTS = 1 << 17,
    MOST_LIVE_FENCED = 8000, /* Each takes two of the 65,530 mappings that Linux allows. */
    MOST_PACKED = 500000,    /* After so many the C library takes over, so that a busy case stays fast. */
    MOST_WAITING = 4096,
    LEAST_WAITING = 4,
    WAITING_BYTES = 16 << 20,
    KEPT_BYTES = 64 << 10, /* A larger block gives its memory back when it is freed. */
    FILLED_BYTES = 1 << 20,
    MARGIN = 16,
    MARGIN_BYTE = 0xFA,
    BLOCKS_CHECKED = 256,
};

static struct shelf {
    char *base;
    size_t room, stride, slots, used, waiting;
    struct block *blocks, *first_waiting, *last_waiting;
} shelves[SHELVES];

struct ledger *ledger;
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static char *arena;
static size_t page, reserved_bytes, live_fenced;
static struct block *newest;
/* An access ran through a fence. What it hits beyond is the same mistake, so nothing is noted until the call ends. */
static volatile bool is_overrunning;

void blocks_lock(void) { pthread_mutex_lock(&mutex); }

void blocks_unlock(void) { pthread_mutex_unlock(&mutex); }

struct block *blocks_newest(void) {
    return newest;
}

/* A process that the library forks must not change the totals of this one. */
static void continue_in_fork(void) {
    static struct ledger own;
    own.is_paused = 1;
    ledger = &own;
    blocks_unlock();
}

bool blocks_start(struct ledger *shared) {
    size_t records_bytes = (size_t)SHELVES * MOST_SLOTS * sizeof(struct block);
    size_t whole = SHELVES * SHELF_BYTES + records_bytes;
    char *reserved = mmap(NULL, whole, PROT_NONE, MAP_PRIVATE | MAP_ANON | MAP_NORESERVE, -1, 0);
    if (reserved == MAP_FAILED) return false;
    char *packed = reserved + FENCED_SHELVES * SHELF_BYTES;
    if (mprotect(packed, PACKED_SHELVES * SHELF_BYTES + records_bytes, PROT_READ | PROT_WRITE) != 0) {
        munmap(reserved, whole);
        return false;
    }
    madvise(reserved, whole, MADV_NOHUGEPAGE);
    page = (size_t)sysconf(_SC_PAGESIZE);
    struct block *records = (void *)(reserved + SHELVES * SHELF_BYTES);
    for (size_t at = 0; at < SHELVES; at++) {
        struct shelf *shelf = &shelves[at];
        shelf->base = reserved + at * SHELF_BYTES;
        shelf->room = at < FENCED_SHELVES ? page << at : (size_t)SMALLEST_PACKED << (at - FENCED_SHELVES);
        shelf->stride = shelf->room + (at < FENCED_SHELVES ? page : 0);
        shelf->slots = SHELF_BYTES / shelf->stride < MOST_SLOTS ? SHELF_BYTES / shelf->stride : MOST_SLOTS;
        shelf->blocks = records + at * MOST_SLOTS;
    }
    ledger = shared;
    arena = reserved;
    reserved_bytes = whole;
    return pthread_atfork(blocks_lock, blocks_unlock, continue_in_fork) == 0;
}

bool blocks_own(uintptr_t address) { return address - (uintptr_t)arena < reserved_bytes; }

static struct shelf *shelf_of(uintptr_t address) { return &shelves[(address - (uintptr_t)arena) / SHELF_BYTES]; }

/* The block, live or freed, whose slot holds the address. */
struct block *block_around(uintptr_t address) {
    if (!arena || address - (uintptr_t)arena >= SHELVES * SHELF_BYTES) return NULL;
    struct shelf *shelf = shelf_of(address);
    size_t slot = (address - (uintptr_t)shelf->base) / shelf->stride;
    return slot < shelf->used && shelf->blocks[slot].start ? &shelf->blocks[slot] : NULL;
}

static char *round_down(char *address, size_t unit) { return address - (uintptr_t)address % unit; }

static char *slot_of(const struct shelf *shelf, const struct block *block) {
    return shelf->base + (size_t)(block - shelf->blocks) * shelf->stride;
}

/* Where the margin after a block ends: at its fence, or with its slot. */
static char *end_of(const struct block *block) {
    const struct shelf *shelf = shelf_of((uintptr_t)block->start);
    return slot_of(shelf, block) + shelf->room;
}

static char *first_page_of(const struct block *block) { return round_down(block->start - MARGIN, page); }

static void note(enum misuse misuse, struct block *block, uintptr_t address, const struct event *now) {
    if (!is_overrunning) note_misuse(misuse, block, address, now);
}

static void check_margin(struct block *block, char *start, char *end) {
    for (char *at = start; at < end; at++)
        if ((unsigned char)*at != MARGIN_BYTE) {
            note(WROTE_OUTSIDE, block, (uintptr_t)at, &(struct event){.running = now_running()});
            memset(start, MARGIN_BYTE, (size_t)(end - start));
            return;
        }
}

static void check_margins(struct block *block) {
    check_margin(block, block->start + block->size, end_of(block));
    check_margin(block, block->start - MARGIN, block->start);
}

/* Called when a call ends, so that a stray write is blamed on it. Older blocks are checked when they are freed. */
void blocks_check_margins(void) {
    blocks_lock();
    struct block *block = newest;
    for (int count = 0; block && count < BLOCKS_CHECKED; count++, block = block->next) check_margins(block);
    is_overrunning = false;
    blocks_unlock();
}

static struct block *take_slot(struct shelf *shelf) {
    bool has_waited = shelf->waiting > MOST_WAITING ||
                      (shelf->waiting > LEAST_WAITING && shelf->waiting * shelf->room > WAITING_BYTES);
    if (!has_waited && shelf->used < shelf->slots) return &shelf->blocks[shelf->used++];
    struct block *block = shelf->first_waiting;
    if (block) {
        shelf->first_waiting = block->next;
        shelf->waiting--;
    }
    return block;
}

static void queue_slot(struct shelf *shelf, struct block *block) {
    block->next = NULL;
    *(shelf->waiting++ ? &shelf->last_waiting->next : &shelf->first_waiting) = block;
    shelf->last_waiting = block;
}

static struct shelf *shelf_for(size_t room, bool is_fenced) {
    size_t first = is_fenced ? 0 : FENCED_SHELVES, last = is_fenced ? FENCED_SHELVES : SHELVES;
    for (size_t at = first; at < last; at++)
        if (room <= shelves[at].room) return &shelves[at];
    return NULL;
}

/* Makes a whole slot inaccessible, and zero when it is next used. */
static void clear_slot(const struct shelf *shelf, struct block *block) {
    mprotect(slot_of(shelf, block), shelf->stride, PROT_NONE);
    madvise(slot_of(shelf, block), shelf->stride, MADV_DONTNEED);
    block->was_opened = false;
}

static bool open_pages(const struct shelf *shelf, struct block *block) {
    if (block->was_opened) clear_slot(shelf, block);
    size_t length = (size_t)(end_of(block) - first_page_of(block));
    if (mprotect(first_page_of(block), length, PROT_READ | PROT_WRITE) != 0) return false;
    ledger->fences_left -= (int64_t)((length < FILLED_BYTES ? length : FILLED_BYTES) / page);
    ledger->open_bytes += (int64_t)length;
    live_fenced++;
    return true;
}

static void close_pages(const struct shelf *shelf, struct block *block) {
    size_t length = (size_t)(end_of(block) - first_page_of(block));
    if (shelf->room > KEPT_BYTES)
        clear_slot(shelf, block);
    else
        mprotect(first_page_of(block), length, PROT_NONE);
    ledger->open_bytes -= (int64_t)length;
    live_fenced--;
}

static struct block *place(size_t size, size_t alignment, bool is_fenced) {
    size_t after = is_fenced ? 0 : MARGIN;
    struct shelf *shelf = shelf_for(MARGIN + size + alignment - 1 + after, is_fenced);
    struct block *block = shelf ? take_slot(shelf) : NULL;
    if (!block) return NULL;
    block->start = round_down(slot_of(shelf, block) + shelf->room - after - size, alignment);
    block->size = size;
    block->is_fenced = is_fenced;
    if (is_fenced && !open_pages(shelf, block)) {
        block->start = NULL;
        queue_slot(shelf, block);
        return NULL;
    }
    return block;
}

/* Null if the watcher has no place for it. A library may protect a block that it aligned to a page, margins and all. */
void *block_allocate(size_t size, size_t alignment, bool zeroed, struct request request) {
    if (size >= SHELF_BYTES || alignment >= page || ledger->fences_left < -MOST_PACKED) return NULL;
    bool wants_fence = ledger->fences_left > 0 && live_fenced < MOST_LIVE_FENCED;
    struct event made = event_here(request, wants_fence);
    blocks_lock();
    struct block *block = wants_fence ? place(size, alignment, true) : NULL;
    if (!block && (block = place(size, alignment, false))) {
        ledger->unfenced++;
        ledger->fences_left--;
    }
    if (block) {
        block->made = made;
        block->freed = (struct event){0};
        block->is_live = true;
        block->is_noted = false;
        block->previous = NULL;
        block->next = newest;
        if (newest) newest->previous = block;
        newest = block;
        ledger->live_blocks++;
        ledger->live_bytes += (int64_t)size;
        memset(block->start - MARGIN, MARGIN_BYTE, MARGIN);
        memset(block->start + size, MARGIN_BYTE, (size_t)(end_of(block) - block->start) - size);
        /* A block that is larger than this is in a cleared slot, so the rest of it is zero. */
        memset(block->start, zeroed ? 0 : (int)ledger->fill, size < FILLED_BYTES ? size : FILLED_BYTES);
    }
    blocks_unlock();
    return block ? block->start : NULL;
}

static void retire(struct block *block, const struct event *now) {
    struct shelf *shelf = shelf_of((uintptr_t)block->start);
    check_margins(block);
    block->is_live = false;
    block->freed = *now;
    *(block->previous ? &block->previous->next : &newest) = block->next;
    if (block->next) block->next->previous = block->previous;
    ledger->live_blocks--;
    ledger->live_bytes -= (int64_t)block->size;
    if (block->is_fenced) close_pages(shelf, block);
    queue_slot(shelf, block);
}

/* A wrong free is noted and otherwise ignored, so that the call goes on. */
void block_free(void *pointer, struct request request) {
    struct block *block = block_around((uintptr_t)pointer);
    bool is_right = block && block->is_live && block->start == pointer;
    bool is_mismatch = is_right && block->made.family != request.family && is_certain_mismatch(block, request);
    struct event now = event_here(request, !is_right || is_mismatch || block->is_fenced);
    blocks_lock();
    if (!block) {
        note(FREED_NO_BLOCK, NULL, 0, &now);
    } else if (block->start != pointer) {
        note(FREED_INSIDE, block, (uintptr_t)pointer, &now);
    } else if (!block->is_live) {
        note(FREED_TWICE, block, (uintptr_t)pointer, &now);
    } else {
        if (is_mismatch) note(FREED_WRONGLY, block, (uintptr_t)pointer, &now);
        retire(block, &now);
    }
    blocks_unlock();
}

/* Checks that a result of `size` bytes lies in a live block, if it is in any of the watcher's. */
void blocks_check_result(uintptr_t address, size_t size) {
    struct block *block = block_around(address);
    if (!block) return;
    struct event now = {.running = now_running()};
    size_t offset = address - (uintptr_t)block->start;
    if (!block->is_live)
        note(RETURNED_FREED, block, address, &now);
    else if (offset <= block->size && size > block->size - offset)
        note(RETURNED_TOO_MUCH, block, address + size, &now);
}

/* Runs in the signal handler. It notes the access and opens the page, so that the call goes on.
 * The page opens for reading first: a second fault there tells a write from a read on any processor. */
bool blocks_take_fault(void *address, void *context) {
    PER_THREAD struct {
        void *address;
        struct note *note;
    } last;
    struct block *block = block_around((uintptr_t)address);
    if (!block || !block->is_fenced) return false;
    char *start = round_down(address, page);
    /* The page is open, so the fault has another cause, such as running code in it. */
    if (block->is_live && start >= first_page_of(block) && start < end_of(block)) return false;
    bool is_write = last.address && round_down(last.address, page) == start && block->was_opened;
    if (!is_write) {
        struct event now = event_at_fault(context);
        enum misuse misuse = block->is_live ? READ_OUTSIDE : READ_FREED;
        last.note = is_overrunning ? NULL : note_misuse(misuse, block, (uintptr_t)address, &now);
    } else if (last.note && last.address == address) {
        last.note->misuse = block->is_live ? WROTE_OUTSIDE : WROTE_FREED;
    }
    is_overrunning |= block->is_live && start == end_of(block);
    last.address = is_write ? NULL : address;
    block->was_opened = true;
    return mprotect(start, page, is_write ? PROT_READ | PROT_WRITE : PROT_READ) == 0;
}
#endif
