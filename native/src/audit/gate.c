/* Starts two threads' calls at the same instant. Python's lock would otherwise let a short call end
 * before the next thread had begun its own. */
#define _DEFAULT_SOURCE
#include <stdatomic.h>
#include <time.h>

#include "aug_native.h"

enum { PATIENCE_NANOSECONDS = 150000, LOOKS_PER_CLOCK_READING = 256, MOST_DELAY = 256 };

static atomic_uint arrivals;

static int64_t now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * 1000000000 + time.tv_nsec;
}

/* The count is odd while a thread waits. One that gives up makes it even again. */
static void meet(void) {
    unsigned mine = atomic_fetch_add(&arrivals, 1) + 1;
    if (mine % 2 == 0) {
        /* The waiting thread hears of this one a little later. Varying the delay tries each offset between them. */
        for (volatile unsigned delay = mine * 37 % MOST_DELAY; delay; delay--) {
        }
        return;
    }
    int64_t limit = now() + PATIENCE_NANOSECONDS;
    for (unsigned looks = 1; atomic_load(&arrivals) == mine; looks++)
        if (looks % LOOKS_PER_CLOCK_READING == 0 && now() > limit) {
            atomic_compare_exchange_strong(&arrivals, &mine, mine + 1);
            return;
        }
}

/* On x86-64 and arm64, integers and floats fill their registers independently and a callee ignores the spare ones,
 * so this one prototype reaches every function that has up to eight of each. */
#define PARAMETERS                                                                                                     \
    uint64_t a, uint64_t b, uint64_t c, uint64_t d, uint64_t e, uint64_t f, uint64_t g, uint64_t h, double s,          \
        double t, double u, double v, double w, double x, double y, double z
#define ARGUMENTS a, b, c, d, e, f, g, h, s, t, u, v, w, x, y, z

AUG_EXPORT uint64_t aug_lsp_meet_and_call(PARAMETERS, uint64_t (*function)(PARAMETERS)) {
    meet();
    return function(ARGUMENTS);
}

AUG_EXPORT double aug_lsp_meet_and_call_for_float(PARAMETERS, double (*function)(PARAMETERS)) {
    meet();
    return function(ARGUMENTS);
}
