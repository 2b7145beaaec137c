/* What stands in for malloc, free, new and delete, and the functions that watcher.py calls.
 * Python's own requests go on to the C library. A block is freed by whichever allocator made it. */
#define _GNU_SOURCE
#include "aug_native.h"
#include "heap.h"

#ifdef WATCHES_HEAP
#include <errno.h>
#include <string.h>

#define HOPELESS_BYTES ((size_t)1 << 47)
#define COUNT(array) (sizeof(array) / sizeof *(array))
#define HOOK(function) (void (*)(void))(function)
#define REQUEST() request_from(__builtin_return_address(0))
#define ORIGINAL(index, result, ...) ((result(*)(__VA_ARGS__))c_functions[index].original)

enum { ALIGNMENT = 16, NEARBY_STACK_BYTES = 2048, REMEMBERED_CALLERS = 1024 };
enum { C_MALLOC, C_CALLOC, C_REALLOC, C_FREE, C_MEMALIGN, C_ALIGNED, C_POSIX_MEMALIGN, C_USABLE_SIZE, C_FUNCTIONS };

static struct redirection c_functions[C_FUNCTIONS];
/* Whether this thread holds Python's lock. It never does while it runs the library's code. */
static int (*is_python_running)(void);
static bool is_watching;
/* Set by `new` and `delete` for the malloc or free that the C++ runtime is about to call. */
PER_THREAD struct request pending;

static struct request request_from(void *caller) {
    struct request request = pending.caller ? pending : (struct request){MALLOC, caller};
    pending.caller = NULL;
    return request;
}

static bool is_from_library(struct request request) {
    return is_watching && !is_python_running() && !is_in_unwinder(request.caller);
}

/* Who made the latest requests: the offset of each return address in its page, which is the same in every process. */
static uint16_t callers[REMEMBERED_CALLERS];

static bool is_refused(struct request request) {
    callers[(uint64_t)ledger->requests++ % REMEMBERED_CALLERS] = (uintptr_t)request.caller % 4096;
    if (ledger->failing <= 0 || --ledger->failing != 0) return false;
    errno = ENOMEM;
    return true;
}

static void *allocate_watched(size_t size, size_t alignment, bool zeroed, struct request request) {
    if (ledger->is_paused) return NULL;
    void *block = block_allocate(size, alignment < ALIGNMENT ? ALIGNMENT : alignment, zeroed, request);
    /* A size that no allocator can meet loses nothing. */
    if (!block && size < HOPELESS_BYTES) ledger->unwatched++;
    return block;
}

static void *allocate(size_t size, size_t alignment, bool zeroed, struct request request) {
    if (is_from_library(request)) {
        if (is_refused(request)) return NULL;
        void *block = allocate_watched(size, alignment, zeroed, request);
        if (block) return block;
    }
    if (alignment > ALIGNMENT) return ORIGINAL(C_MEMALIGN, void *, size_t, size_t)(alignment, size);
    return zeroed ? ORIGINAL(C_CALLOC, void *, size_t, size_t)(size, 1) : ORIGINAL(C_MALLOC, void *, size_t)(size);
}

/* Whether malloc certainly did not hand this out. The C library is left to judge any other address. */
static bool is_no_block(const void *pointer) {
    uintptr_t address = (uintptr_t)pointer, frame = (uintptr_t)__builtin_frame_address(0);
    /* An input is left to the guards, which can tell which call kept it. */
    if (is_lent_input(pointer)) return false;
    /* The search is slow, and past the budget most blocks are the C library's. */
    if (ledger->is_paused || ledger->fences_left <= 0) return false;
    /* Above this frame are those of Python or of the thread's start, so the nearby addresses are all stack. */
    return address % ALIGNMENT || address - frame < NEARBY_STACK_BYTES || is_static_data(pointer);
}

static bool is_for_watcher(const void *pointer, struct request request) {
    return blocks_own((uintptr_t)pointer) || (is_from_library(request) && is_no_block(pointer));
}

static void *watched_malloc(size_t size) { return allocate(size, 0, false, REQUEST()); }

static void *watched_calloc(size_t count, size_t size) {
    size_t total;
    return allocate(__builtin_mul_overflow(count, size, &total) ? SIZE_MAX : total, 0, true, REQUEST());
}

static bool is_power_of_two(size_t number) { return number && !(number & (number - 1)); }

static void *watched_memalign(size_t alignment, size_t size) {
    struct request request = REQUEST();
    if (!is_power_of_two(alignment)) return ORIGINAL(C_MEMALIGN, void *, size_t, size_t)(alignment, size);
    return allocate(size, alignment, false, request);
}

static int watched_posix_memalign(void **out, size_t alignment, size_t size) {
    struct request request = REQUEST();
    if (!is_power_of_two(alignment) || alignment < sizeof(void *)) return EINVAL;
    void *block = allocate(size, alignment, false, request);
    if (block) *out = block;
    return block ? 0 : ENOMEM;
}

static void watched_free(void *pointer) {
    struct request request = REQUEST();
    if (!pointer) return;
    if (is_for_watcher(pointer, request))
        block_free(pointer, request);
    else
        ORIGINAL(C_FREE, void, void *)(pointer);
}

/* A watched block always moves, so that a pointer to its old place is caught. */
static void *watched_realloc(void *pointer, size_t size) {
    struct request request = REQUEST();
    if (!pointer) return allocate(size, 0, false, request);
    if (!is_for_watcher(pointer, request)) {
        if (size && is_from_library(request) && is_refused(request)) return NULL;
        return ORIGINAL(C_REALLOC, void *, void *, size_t)(pointer, size);
    }
    void *moved = size ? allocate(size, 0, false, request) : NULL;
    if (size && !moved) return NULL;
    struct block *block = block_around((uintptr_t)pointer);
    if (moved && block && block->is_live && block->start == pointer)
        memcpy(moved, pointer, size < block->size ? size : block->size);
    block_free(pointer, request);
    return moved;
}

static size_t watched_usable_size(void *pointer) {
    struct block *block = block_around((uintptr_t)pointer);
    return block ? block->size : ORIGINAL(C_USABLE_SIZE, size_t, void *)(pointer);
}

static struct redirection c_functions[] = {
    [C_MALLOC] = {"malloc", HOOK(watched_malloc), NULL},
    [C_CALLOC] = {"calloc", HOOK(watched_calloc), NULL},
    [C_REALLOC] = {"realloc", HOOK(watched_realloc), NULL},
    [C_FREE] = {"free", HOOK(watched_free), NULL},
    [C_MEMALIGN] = {"memalign", HOOK(watched_memalign), NULL},
    [C_ALIGNED] = {"aligned_alloc", HOOK(watched_memalign), NULL},
    [C_POSIX_MEMALIGN] = {"posix_memalign", HOOK(watched_posix_memalign), NULL},
    [C_USABLE_SIZE] = {"malloc_usable_size", HOOK(watched_usable_size), NULL},
};

/* Every form of `new` and `delete`, by its mangled name: plain, nothrow, aligned, sized, and their combinations. */
/* clang-format off */
#define NEW_FORMS(X, name, family) \
    X(name, family) X(name##RKSt9nothrow_t, family) X(name##St11align_val_t, family) \
    X(name##St11align_val_tRKSt9nothrow_t, family)
#define DELETE_FORMS(X, name, family) NEW_FORMS(X, name, family) X(name##m, family) X(name##mSt11align_val_t, family)
#define OPERATORS(X) \
    NEW_FORMS(X, _Znwm, NEW) NEW_FORMS(X, _Znam, NEW_ARRAY) \
    DELETE_FORMS(X, _ZdlPv, NEW) DELETE_FORMS(X, _ZdaPv, NEW_ARRAY)
/* clang-format on */

#define AS_INDEX(name, family) INDEX##name,
enum { OPERATORS(AS_INDEX) OPERATOR_COUNT };
static struct redirection operators[OPERATOR_COUNT];

/* Each takes at most three words, and ignores spare ones. The runtime's own operator still does the work, so it throws
 * as usual. One form may call another, and then the outer one names the family. */
typedef uintptr_t operator_function(uintptr_t, uintptr_t, uintptr_t);
#define AS_WRAPPER(name, family)                                                                                       \
    static uintptr_t wrapped##name(uintptr_t first, uintptr_t second, uintptr_t third) {                               \
        if (!pending.caller) pending = (struct request){family, __builtin_return_address(0)};                          \
        uintptr_t result = ((operator_function *)operators[INDEX##name].original)(first, second, third);               \
        pending.caller = NULL;                                                                                         \
        return result;                                                                                                 \
    }
OPERATORS(AS_WRAPPER)

#define AS_REDIRECTION(name, family) {#name, HOOK(wrapped##name), NULL},
static struct redirection operators[] = {OPERATORS(AS_REDIRECTION)};

/* Call it once, before the library is loaded. */
AUG_EXPORT int aug_lsp_watch_heap(struct ledger *shared, int (*holds_pythons_lock)(void)) {
    is_python_running = holds_pythons_lock;
    notes_start();
    return is_watching = blocks_start(shared) && redirect_c_library(c_functions, COUNT(c_functions));
}

/* Call it after each library is loaded. Returns whether `new` can be told from malloc. */
AUG_EXPORT int aug_lsp_watch_loaded_code(void) {
    catch_faults();
    return operators_are_standard &= redirect_operators(operators, COUNT(operators));
}

/* Marks this thread's blocks and notes with the caller's number for its call, or 0. */
AUG_EXPORT void aug_lsp_set_running(int64_t running) { set_running(running); }

/* Call it when a function of the library returns, with its result or 0. */
AUG_EXPORT void aug_lsp_check_heap(uintptr_t result, size_t size) {
    blocks_check_margins();
    blocks_check_result(result, size);
}

AUG_EXPORT const uint16_t *aug_lsp_callers(void) { return callers; }

/* 1 for a freed block, 0 for a live one, and -1 for an address that is not the watcher's. */
AUG_EXPORT int aug_lsp_is_freed_block(uintptr_t address) {
    struct block *block = block_around(address);
    return block ? !block->is_live : -1;
}
#endif
