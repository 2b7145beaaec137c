/* Starts two threads' calls at the same instant. Python's lock would otherwise let a short call end before the next
 * thread had begun its own.
 *
 * A thread offers to meet, and spins until another accepts. It then confirms, which proves that both are on a core.
 * On a busy machine the other may be waiting for a core, so a thread whose offer lapses sleeps until the next offer. */
#define _DEFAULT_SOURCE
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <time.h>

#include "aug_native.h"

enum {
    OFFER_NANOSECONDS = 60000,
    CONFIRM_NANOSECONDS = 5000,
    SLEEP_NANOSECONDS = 10000000,
    SECOND = 1000000000,
    LOOKS_PER_CLOCK_READING = 256,
    MOST_ATTEMPTS = 3,
    MOST_DELAY = 256,
};

/* `offers` is odd while one is open. `confirmed` is the last offer whose maker saw it accepted. */
static atomic_uint offers, confirmed;
static atomic_int threads_left, sleepers;
/* Since the gate was opened: whether two calls started together, and whether one gave up waiting. */
static atomic_bool has_met, has_missed;
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t wake_up = PTHREAD_COND_INITIALIZER;

static int64_t now(clockid_t clock) {
    struct timespec time;
    clock_gettime(clock, &time);
    return time.tv_sec * SECOND + time.tv_nsec;
}

/* Spins until the counter reaches `wanted`. False if time runs out first. */
static bool spin_until(atomic_uint *cell, unsigned wanted, int64_t nanoseconds) {
    int64_t limit = now(CLOCK_MONOTONIC) + nanoseconds;
    for (unsigned looks = 1; (int)(atomic_load(cell) - wanted) < 0; looks++)
        if (looks % LOOKS_PER_CLOCK_READING == 0 && now(CLOCK_MONOTONIC) > limit) return false;
    return true;
}

static void wake_sleepers(void) {
    if (!sleepers) return;
    pthread_mutex_lock(&mutex);
    pthread_mutex_unlock(&mutex);
    pthread_cond_broadcast(&wake_up);
}

static void sleep_until_offer(void) {
    int64_t limit = now(CLOCK_REALTIME) + SLEEP_NANOSECONDS;
    pthread_mutex_lock(&mutex);
    sleepers++;
    if (threads_left > 1 && offers % 2 == 0)
        pthread_cond_timedwait(&wake_up, &mutex, &(struct timespec){limit / SECOND, limit % SECOND});
    sleepers--;
    pthread_mutex_unlock(&mutex);
}

static bool make_offer(unsigned offer) {
    wake_sleepers();
    unsigned open = offer;
    if (!spin_until(&offers, offer + 1, OFFER_NANOSECONDS) && atomic_compare_exchange_strong(&offers, &open, offer + 1))
        return false;
    confirmed = offer;
    /* The other thread hears of this a little later. Varying the delay tries each offset between them. */
    for (volatile unsigned delay = offer * 37 % MOST_DELAY; delay; delay--) {
    }
    return true;
}

static void meet(void) {
    for (int attempt = 0; attempt < MOST_ATTEMPTS; attempt++) {
        if (threads_left < 2) return;
        unsigned mine = ++offers;
        if (mine % 2) {
            if (make_offer(mine)) return;
            sleep_until_offer();
        } else if (spin_until(&confirmed, mine - 1, CONFIRM_NANOSECONDS)) {
            atomic_store_explicit(&has_met, true, memory_order_relaxed);
            return;
        }
    }
    has_missed = true;
}

/* Call it before a round. Each thread then leaves when it has made its calls, so that none waits for it. */
AUG_EXPORT void aug_lsp_open_gate(int threads) {
    threads_left = threads;
    has_met = has_missed = false;
}

AUG_EXPORT void aug_lsp_leave_gate(void) {
    if (--threads_left < 2) wake_sleepers();
}

/* Whether calls waited for one another and none met, because the threads never had a core at the same time. */
AUG_EXPORT int aug_lsp_gate_has_failed(void) { return has_missed && !has_met; }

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
