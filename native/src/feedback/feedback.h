/* The run-time side of the fuzzer's build variant. audit/fuzz/feedback.py describes the whole.
 * Nothing here allocates or locks. Threads that race can only lose a count or garble a hint. */
#ifndef AUG_FEEDBACK_H
#define AUG_FEEDBACK_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define EXPORTED __attribute__((visibility("default")))
#define CALLER ((uintptr_t)__builtin_return_address(0))

/* True from the start of a program to its end. */
extern bool is_observing;

void forget_comparisons(void);

#endif
