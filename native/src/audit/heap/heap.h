/* The heap watcher: an allocator that stands in for malloc while a library's code runs, and notes its misuse.
 * redirect.c puts it in malloc's place, hooks.c decides which requests it serves, blocks.c serves them,
 * notes.c records misuse, and lost.c finds the blocks that nothing points to. */
#ifndef AUG_LSP_HEAP_H
#define AUG_LSP_HEAP_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { STACK_DEPTH = 12 };

#if defined(__GLIBC__) && defined(__LP64__) && (defined(__x86_64__) || defined(__aarch64__))
#define WATCHES_HEAP 1

#include <stdatomic.h>

/* This kind of thread-local variable is reached without a call, which might allocate. */
#define PER_THREAD static _Thread_local __attribute__((tls_model("initial-exec")))

/* Return addresses, innermost first. Unused places are 0. */
struct stack {
    int64_t frames[STACK_DEPTH];
};

/* watcher.py has the same numbers for these two enums, and the same layout for `note` and `ledger`. */
enum family { MALLOC, NEW, NEW_ARRAY };
enum misuse {
    READ_OUTSIDE = 1,
    WROTE_OUTSIDE,
    READ_FREED,
    WROTE_FREED,
    FREED_TWICE,
    FREED_INSIDE,
    FREED_NO_BLOCK,
    FREED_WRONGLY,
    RETURNED_FREED,
    RETURNED_TOO_MUCH,
    LOST,
};

/* Who allocated or freed a block. */
struct event {
    int64_t running, family;
    struct stack stack;
};

struct note {
    int64_t misuse, offset, size;
    struct event now, made, freed;
};

/* Settings, totals and notes, in memory that the parent process shares so that they outlive a crash. */
struct ledger {
    int64_t running;         /* The caller's number for the call under way, for threads that have none of their own. */
    int64_t is_paused;       /* New blocks come from the C library. */
    int64_t fill;            /* The byte that a new block is filled with. */
    int64_t fences_left;     /* A budget, in pages, for fenced blocks. Packed blocks take it below 0. */
    _Atomic int64_t failing; /* Counts allocations down. The one that takes it to 0 fails. */
    _Atomic int64_t requests, unwatched;
    int64_t unfenced, live_blocks, live_bytes, open_bytes, capacity;
    _Atomic int64_t count;
    struct note notes[];
};

struct block {
    char *start;
    size_t size;
    struct block *next, *previous; /* Among the live blocks, or `next` in the queue of freed ones. */
    struct block *next_to_scan;
    bool is_live, is_fenced, is_reached, is_noted, was_opened;
    struct event made, freed;
};

/* A request from the library. `caller` is the return address into the code that made it. */
struct request {
    enum family family;
    void *caller;
};

/* blocks.c */
extern struct ledger *ledger;
bool blocks_start(struct ledger *shared);
void blocks_lock(void);
void blocks_unlock(void);
struct block *blocks_newest(void);
bool blocks_own(uintptr_t address);
struct block *block_around(uintptr_t address);
void *block_allocate(size_t size, size_t alignment, bool zeroed, struct request request);
void block_free(void *pointer, struct request request);
void blocks_check_margins(void);
void blocks_check_result(uintptr_t address, size_t size);
bool blocks_take_fault(void *address, void *context);

/* notes.c */
void notes_start(void);
void set_running(int64_t running);
int64_t now_running(void);
struct event event_here(struct request request, bool whole_stack);
struct event event_at_fault(void *context);
struct note *note_misuse(enum misuse misuse, struct block *block, uintptr_t address, const struct event *now);
bool is_in_unwinder(const void *address);
bool is_certain_mismatch(const struct block *block, struct request request);
extern bool operators_are_standard;

/* redirect.c */
struct redirection {
    const char *name;
    void (*replacement)(void);
    void (*original)(void);
};
bool redirect_c_library(struct redirection *functions, size_t count);
bool redirect_operators(struct redirection *operators, size_t count);
bool is_cpp_runtime(const void *address);
bool is_static_data(const void *address);

#endif

/* guard.c */
bool is_lent_input(const void *address);
int catch_faults(void);

#endif
