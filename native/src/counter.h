/* An atomic counter. MSVC has C11's atomics only behind an experimental switch. */
#ifndef AUG_COUNTER_H
#define AUG_COUNTER_H

#include <stdint.h>

#if defined(_MSC_VER) && !defined(__clang__)
#include <intrin.h>
typedef volatile int64_t counter;
#define COUNTER_FETCH_ADD _InterlockedExchangeAdd64
#define COUNTER_STORE _InterlockedExchange64
#else
#include <stdatomic.h>
typedef _Atomic int64_t counter;
#define COUNTER_FETCH_ADD atomic_fetch_add
#define COUNTER_STORE atomic_store
#endif

/* Returns the new value. */
static inline int64_t counter_add(counter *count, int64_t amount) { return COUNTER_FETCH_ADD(count, amount) + amount; }
static inline int64_t counter_get(counter *count) { return counter_add(count, 0); }
static inline void counter_set(counter *count, int64_t value) { COUNTER_STORE(count, value); }

#endif
