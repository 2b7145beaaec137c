/* Records a misuse of the heap, with the stacks that tell where it happened and where the block came from. */
#define _GNU_SOURCE
#include "heap.h"

#ifdef WATCHES_HEAP
#include <dlfcn.h>
#include <link.h>
#include <string.h>
#include <unwind.h>

#include "stack.h"

enum { MOST_RANGES = 4, MOST_STEPS = 64, INNER_FRAMES = STACK_DEPTH / 2 };

struct ranges {
    size_t count;
    struct {
        uintptr_t start, size;
    } items[MOST_RANGES];
};

/* The code through which Python calls C, where a stack stops being the library's; and the unwinder's own. */
static struct ranges bridge, unwinder;

bool operators_are_standard = true;

PER_THREAD int64_t running_here;

void set_running(int64_t running) { running_here = running; }

int64_t now_running(void) { return running_here ? running_here : ledger->running; }

static bool holds(const struct ranges *ranges, uintptr_t address) {
    for (size_t at = 0; at < ranges->count; at++)
        if (address - ranges->items[at].start < ranges->items[at].size) return true;
    return false;
}

static int find_ranges(struct dl_phdr_info *object, size_t size, void *unused) {
    (void)size, (void)unused;
    const char *slash = strrchr(object->dlpi_name, '/'), *name = slash ? slash + 1 : object->dlpi_name;
    bool is_bridge = strstr(name, "libffi") == name || strstr(name, "_ctypes") == name;
    struct ranges *ranges = is_bridge ? &bridge : strstr(name, "libgcc_s") == name ? &unwinder : NULL;
    for (size_t at = 0; ranges && at < object->dlpi_phnum && ranges->count < MOST_RANGES; at++) {
        const ElfW(Phdr) *segment = &object->dlpi_phdr[at];
        if (segment->p_type != PT_LOAD || !(segment->p_flags & PF_X)) continue;
        ranges->items[ranges->count].start = object->dlpi_addr + segment->p_vaddr;
        ranges->items[ranges->count++].size = segment->p_memsz;
    }
    return 0;
}

void notes_start(void) { dl_iterate_phdr(find_ranges, NULL); }

/* The unwinder allocates while it holds its own lock, so such a request must not be unwound. */
bool is_in_unwinder(const void *address) { return holds(&unwinder, (uintptr_t)address); }

struct walk {
    struct stack *stack;
    uintptr_t first; /* The first return address to keep. */
    size_t depth, steps;
};

/* A stack that is too deep loses its middle, since the adapter's own calls are the outermost. */
static void keep_frame(struct walk *walk, uintptr_t address) {
    int64_t *frames = walk->stack->frames;
    if (walk->depth == STACK_DEPTH) {
        walk->depth--;
        memmove(frames + INNER_FRAMES, frames + INNER_FRAMES + 1, (walk->depth - INNER_FRAMES) * sizeof *frames);
    }
    frames[walk->depth++] = (int64_t)address;
}

/* Every allocation is unwound, so unlike `stack_here` this stops as soon as it leaves the library. */
static _Unwind_Reason_Code take_frame(struct _Unwind_Context *context, void *state) {
    struct walk *walk = state;
    uintptr_t address = _Unwind_GetIP(context);
    if (++walk->steps > MOST_STEPS || !address || holds(&bridge, address)) return _URC_END_OF_STACK;
    if (walk->depth || address == walk->first) keep_frame(walk, address);
    return _URC_NO_REASON;
}

struct event event_here(struct request request, bool whole_stack) {
    struct event event = {.running = now_running(), .family = request.family};
    uintptr_t caller = (uintptr_t)request.caller;
    /* The library's function ended in a jump to `free`, and left no frame. */
    if (holds(&bridge, caller)) return event;
    event.stack.frames[0] = (int64_t)caller;
    if (whole_stack && !is_in_unwinder(request.caller))
        _Unwind_Backtrace(take_frame, &(struct walk){.stack = &event.stack, .first = caller});
    return event;
}

struct event event_at_fault(void *context) {
    struct event event = {.running = now_running()};
    struct walk walk = {.stack = &event.stack};
    int64_t whole[MOST_STEPS];
    int depth = stack_of_fault(context, whole, MOST_STEPS);
    for (int at = 0; at < depth && !holds(&bridge, (uintptr_t)whole[at]); at++) keep_frame(&walk, (uintptr_t)whole[at]);
    return event;
}

/* Only a block's first misuse is noted, since the later ones follow from it. */
struct note *note_misuse(enum misuse misuse, struct block *block, uintptr_t address, const struct event *now) {
    if (block && misuse != LOST) {
        if (block->is_noted) return NULL;
        block->is_noted = true;
    }
    int64_t at = ledger->count++;
    if (at >= ledger->capacity) return NULL;
    struct note *note = &ledger->notes[at];
    *note = (struct note){.misuse = misuse, .now = *now};
    if (block) {
        note->offset = (int64_t)(address - (uintptr_t)block->start);
        note->size = (int64_t)block->size;
        note->made = block->made;
        note->freed = block->freed;
    }
    return note;
}

/* A file with a private copy of `new` or `delete` seems to call malloc and free. So a mismatch is certain only when
 * both sides are in one file, and that is not the C++ runtime. */
bool is_certain_mismatch(const struct block *block, struct request request) {
    void *maker = (void *)block->made.stack.frames[0];
    Dl_info made, freed;
    if (!operators_are_standard || !dladdr(maker, &made) || is_cpp_runtime(maker)) return false;
    if (holds(&bridge, (uintptr_t)request.caller)) return true;
    return dladdr(request.caller, &freed) && freed.dli_fbase == made.dli_fbase;
}
#endif
