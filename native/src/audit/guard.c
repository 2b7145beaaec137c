/* Lends inputs from read-only pages between guard pages, and notes each forbidden touch.
 * The fault handler then opens the page, so that the call goes on as it would have without the audit. */
#define _GNU_SOURCE
#define _DARWIN_C_SOURCE
#include <signal.h>
#include <stddef.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "aug_native.h"
#include "counter.h"
#include "heap/heap.h"
#include "stack.h"

#define ARENA_BYTES ((size_t)1 << 30)
#define SMALLEST_PAGE 4096

/* A touch is noted with the state that its page was in. guards.py names the same numbers. */
enum state { UNUSED, LENT, GUARD, GUARD_READ, REVOKED, OPEN };

/* In memory that the parent process shares, so that it outlives a crash. */
struct log {
    int64_t running;
    counter count;
    struct {
        int64_t address, state, running, stack[STACK_DEPTH];
    } touches[];
};

static struct log *touch_log;
static int64_t log_capacity;
static char *arena;
static size_t page;
static counter pages_used;
static volatile unsigned char states[ARENA_BYTES / SMALLEST_PAGE];
static struct sigaction earlier_segv, earlier_bus;

static void pass_on(int number, siginfo_t *info, void *context) {
    const struct sigaction *earlier = number == SIGSEGV ? &earlier_segv : &earlier_bus;
    if (earlier->sa_handler == SIG_DFL || earlier->sa_handler == SIG_IGN) {
        signal(number, SIG_DFL);
        raise(number);
    } else if (earlier->sa_flags & SA_SIGINFO) {
        earlier->sa_sigaction(number, info, context);
    } else {
        earlier->sa_handler(number);
    }
}

static void note(const void *address, enum state state, void *context) {
    int64_t at = counter_add(&touch_log->count, 1) - 1;
    if (at >= log_capacity) return;
    touch_log->touches[at].address = (int64_t)(uintptr_t)address;
    touch_log->touches[at].state = state;
    touch_log->touches[at].running = touch_log->running;
    memset(touch_log->touches[at].stack, 0, sizeof touch_log->touches[at].stack);
#if HAS_STACKS
    stack_of_fault(context, touch_log->touches[at].stack, STACK_DEPTH);
#else
    (void)context;
#endif
}

bool is_lent_input(const void *address) { return arena && (uintptr_t)address - (uintptr_t)arena < ARENA_BYTES; }

static void on_fault(int number, siginfo_t *info, void *context) {
#ifdef WATCHES_HEAP
    if (blocks_take_fault(info->si_addr, context)) return;
#endif
    size_t index = ((uintptr_t)info->si_addr - (uintptr_t)arena) / page;
    enum state state = is_lent_input(info->si_addr) ? states[index] : UNUSED;
    if (state == UNUSED) {
        pass_on(number, info, context);
    } else if (state != OPEN) {
        note(info->si_addr, state, context);
        /* A guard page opens for reading first: a second fault tells a write from a read on any processor. */
        states[index] = state == GUARD ? GUARD_READ : OPEN;
        if (mprotect(arena + index * page, page, state == GUARD ? PROT_READ : PROT_READ | PROT_WRITE) != 0)
            pass_on(number, info, context);
    }
}

static void mark(const char *start, size_t pages, enum state state) {
    for (size_t at = 0; at < pages; at++) states[(size_t)(start - arena) / page + at] = (unsigned char)state;
}

static size_t pages_for(size_t size) { return (size + page - 1) / page; }

/* Call it once the library is loaded, so that a handler of the library's own is the one passed on to. */
int catch_faults(void) {
    if (page) return 1;
    page = (size_t)sysconf(_SC_PAGESIZE);
    struct sigaction action = {.sa_flags = SA_SIGINFO | SA_ONSTACK};
    action.sa_sigaction = on_fault;
    sigemptyset(&action.sa_mask);
    return sigaction(SIGSEGV, &action, &earlier_segv) == 0 && sigaction(SIGBUS, &action, &earlier_bus) == 0;
}

/* Calling it again forgets all earlier loans, and their addresses are lent anew. */
AUG_EXPORT int aug_lsp_start_guarding(struct log *shared, int64_t capacity) {
    int flags = MAP_PRIVATE | MAP_ANON | MAP_NORESERVE | (arena ? MAP_FIXED : 0);
    void *reserved = mmap(arena, ARENA_BYTES, PROT_NONE, flags, -1, 0);
    if (reserved == MAP_FAILED || !catch_faults()) return 0;
    arena = reserved;
    size_t used = (size_t)counter_add(&pages_used, 0);
    mark(arena, used < ARENA_BYTES / page ? used : ARENA_BYTES / page, UNUSED);
    counter_add(&pages_used, -(int64_t)used);
    touch_log = shared;
    log_capacity = capacity;
    return 1;
}

/* A copy that ends where a guard page begins, or null when there is no room. No address is lent twice. */
AUG_EXPORT void *aug_lsp_lend(const void *data, size_t size) {
    size_t pages = pages_for(size), span = pages + 2;
    size_t used = (size_t)counter_add(&pages_used, (int64_t)span);
    if (used > ARENA_BYTES / page) return NULL;
    char *first = arena + (used - span + 1) * page, *end = first + pages * page;
    if (size) {
        if (mprotect(first, pages * page, PROT_READ | PROT_WRITE) != 0) return NULL;
        memcpy(end - size, data, size);
        if (mprotect(first, pages * page, PROT_READ) != 0) return NULL;
    }
    mark(first - page, span, GUARD);
    mark(first, pages, LENT);
    return end - size;
}

/* The contents stay, for the call that touches them later. */
AUG_EXPORT void aug_lsp_revoke(char *copy, size_t size) {
    size_t pages = pages_for(size);
    char *first = copy + size - pages * page;
    mark(first - page, pages + 2, REVOKED);
    mprotect(first - page, (pages + 2) * page, PROT_NONE);
}
