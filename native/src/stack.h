/* Records the calls that are under way, as return addresses with the innermost first. It needs glibc, and records
 * nothing elsewhere. Define _GNU_SOURCE before any include. The first call loads the unwinder, which allocates. */
#ifndef AUG_STACK_H
#define AUG_STACK_H

#include <stdint.h>
#include <string.h>

#if defined(__GLIBC__) && (defined(__x86_64__) || defined(__aarch64__))
#include <execinfo.h>
#include <ucontext.h>

#define HAS_STACKS 1
#ifdef __x86_64__
#define INSTRUCTION_OF(context) ((ucontext_t *)(context))->uc_mcontext.gregs[REG_RIP]
#else
#define INSTRUCTION_OF(context) ((ucontext_t *)(context))->uc_mcontext.pc
#endif

/* Returns the number of addresses. A 0 follows the last one if there is room. */
static inline int stack_here(int64_t *out, int capacity) {
    int depth = backtrace((void **)out, capacity);
    if (depth < capacity) out[depth] = 0;
    return depth;
}

/* Drops a signal handler's own frames. The interrupted instruction gets 1 added, to read like a return address. */
static inline int stack_from_instruction(int64_t instruction, int64_t *stack, int capacity) {
    int first = 0, depth = 0;
    while (first < capacity && stack[first] && stack[first] != instruction) first++;
    for (; first + depth < capacity && stack[first + depth]; depth++) stack[depth] = stack[first + depth];
    if (!depth) depth = 1;
    stack[0] = instruction + 1;
    if (depth < capacity) stack[depth] = 0;
    return depth;
}

/* The stack of the code that a signal interrupted. `context` is the handler's third argument. The handler's own
 * frames pass through `out`, so allow about three more than are wanted. */
static inline int stack_of_fault(void *context, int64_t *out, int capacity) {
    stack_here(out, capacity);
    return stack_from_instruction((int64_t)INSTRUCTION_OF(context), out, capacity);
}
#else
#define HAS_STACKS 0
static inline int stack_here(int64_t *out, int capacity) { return (void)capacity, out[0] = 0; }
static inline int stack_of_fault(void *context, int64_t *out, int capacity) {
    return (void)context, stack_here(out, capacity);
}
#endif

#endif
