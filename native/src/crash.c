/* Writes down where a process crashed and where its libraries are mapped, in memory that its parent shares.
 * It looks up no names, since the heap may be damaged. ffi/crashes.py reads the record. */
#define _GNU_SOURCE
#define _DARWIN_C_SOURCE
#include <pthread.h>
#include <signal.h>
#include <stddef.h>
#include <unistd.h>

#include "aug_native.h"
#include "counter.h"
#include "stack.h"

#if HAS_STACKS
#include <link.h>

#define STACK_DEPTH 64
#define MAP_CELLS 16384
#define SECONDS_TO_RECORD 3

struct record {
    int64_t thread; /* The one that crashed. */
    int64_t stack[STACK_DEPTH];
    int64_t map_length;
    int64_t map[MAP_CELLS]; /* For each file: its base, start, end, the length of its path, and the path. */
};

static struct record *record;
static pid_t recorded_process;
static counter crashes;
static volatile int first_signal;
static volatile int64_t first_instruction;
static int64_t *volatile unwound;
static char handler_stack[1 << 17];

static int add_to_map(struct dl_phdr_info *file, size_t size, void *cells_used) {
    (void)size;
    int64_t *used = cells_used, *row = record->map + *used, start = INT64_MAX, end = 0;
    int64_t length = (int64_t)strlen(file->dlpi_name), cells = 4 + (length + 7) / 8;
    if (*used + cells > MAP_CELLS) return 1;
    for (int at = 0; at < file->dlpi_phnum; at++) {
        const ElfW(Phdr) *segment = &file->dlpi_phdr[at];
        if (segment->p_type != PT_LOAD) continue;
        int64_t first = (int64_t)(file->dlpi_addr + segment->p_vaddr), last = first + (int64_t)segment->p_memsz;
        if (first < start) start = first;
        if (last > end) end = last;
    }
    row[0] = (int64_t)file->dlpi_addr, row[1] = start, row[2] = end, row[3] = length;
    memcpy(row + 4, file->dlpi_name, (size_t)length);
    *used += cells;
    return 0;
}

static void write_map(void) {
    int64_t used = 0;
    dl_iterate_phdr(add_to_map, &used);
    record->map_length = used;
}

static void die_of(int number) {
    signal(number, SIG_DFL);
    sigset_t only;
    sigemptyset(&only);
    sigaddset(&only, number);
    pthread_sigmask(SIG_UNBLOCK, &only, NULL);
    raise(number);
}

/* Also runs when unwinding a damaged stack faults or hangs. The frames found until then are kept. */
static void finish(int unused) {
    (void)unused;
    if (unwound) stack_from_instruction(first_instruction, unwound, STACK_DEPTH);
    die_of(first_signal);
}

/* After a call through a bad pointer there is no code to unwind from, so go back to the call. */
static void undo_call(ucontext_t *context) {
#ifdef __x86_64__
    INSTRUCTION_OF(context) = *(greg_t *)context->uc_mcontext.gregs[REG_RSP] - 1;
    context->uc_mcontext.gregs[REG_RSP] += 8;
#else
    INSTRUCTION_OF(context) = context->uc_mcontext.regs[30] - 1;
#endif
}

static void on_crash(int number, siginfo_t *info, void *context) {
    if (getpid() != recorded_process) die_of(number);
    if (counter_add(&crashes, 1) > 1) {
        if (record->thread == (int64_t)pthread_self()) finish(0);
        for (;;) pause(); /* Another thread crashed first, and will end the process. */
    }
    first_signal = number;
    record->thread = (int64_t)pthread_self();
    signal(SIGALRM, finish);
    alarm(SECONDS_TO_RECORD);
    write_map();
    if (number == SIGSEGV && (int64_t)info->si_addr == (int64_t)INSTRUCTION_OF(context)) undo_call(context);
    first_instruction = (int64_t)INSTRUCTION_OF(context);
    unwound = record->stack;
    stack_here(record->stack, STACK_DEPTH);
    finish(0);
}

/* Call it before a library is loaded. A signal that already has a handler, such as a sanitizer's, keeps it. */
AUG_EXPORT void aug_lsp_record_crashes(struct record *shared) {
    static const int signals[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT, SIGTRAP};
    record = shared;
    recorded_process = getpid();
    /* A stack that has overflowed has no room for the handler. */
    sigaltstack(&(stack_t){.ss_sp = handler_stack, .ss_size = sizeof handler_stack}, NULL);
    struct sigaction action = {.sa_flags = SA_SIGINFO | SA_ONSTACK | SA_NODEFER}, earlier;
    action.sa_sigaction = on_crash;
    sigemptyset(&action.sa_mask);
    for (size_t at = 0; at < sizeof signals / sizeof *signals; at++)
        if (sigaction(signals[at], NULL, &earlier) == 0 && earlier.sa_handler == SIG_DFL)
            sigaction(signals[at], &action, NULL);
}

/* Call it after a library is loaded. It also loads the unwinder, which could not be done with a damaged heap. */
AUG_EXPORT void aug_lsp_map_code(void) {
    int64_t unused[1];
    stack_here(unused, 1);
    write_map();
}
#else
AUG_EXPORT void aug_lsp_record_crashes(void *shared) { (void)shared; }
AUG_EXPORT void aug_lsp_map_code(void) {}
#endif
