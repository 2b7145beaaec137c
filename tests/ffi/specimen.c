/* A library with one function for each thing that a caller of aug-native-abi-1 has to get right. */
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "aug_native.h"

typedef aug_native_error_v1 record;
typedef struct {
    int64_t value;
} box;

uint8_t aug_native_cancelled_v1(void);

static _Atomic int64_t boxes, buffers, last_length, entered;

int64_t live_boxes(void) { return boxes; }
int64_t live_buffers(void) { return buffers; }
int64_t last_released_length(void) { return last_length; }
int64_t times_entered(void) { return entered; }

#define ECHO(name, type)                                   \
    type direct_##name(type value) { entered++; return value; } \
    int32_t echo_##name(type value, type *out, record *error) { entered++; *out = value; return 0; }
ECHO(i64, int64_t)
ECHO(i32, int32_t)
ECHO(f64, double)
ECHO(bool, uint8_t)
uint8_t direct_flag(int32_t value) { return value; }

static void *buffer_of(const void *data, uint64_t size) {
    buffers++;
    return memcpy(malloc(size + 1), data, size);
}
void release_buffer(void *data) { free(data); buffers--; }
void release_sized(void *data, uint64_t length) { release_buffer(data); last_length = length; }

int32_t echo_bytes(const void *data, uint64_t length, void **out, uint64_t *out_length, record *error) {
    *out = buffer_of(data, length);
    *out_length = length;
    return 0;
}

int32_t echo_floats(const double *items, uint64_t count, double **out, uint64_t *out_count, record *error) {
    if (!items) return 99;
    *out = buffer_of(items, count * sizeof *items);
    *out_count = count;
    return 0;
}

int32_t join(const void *const *texts, const uint64_t *lengths, uint64_t count, void **out, uint64_t *length, record *error) {
    char joined[256];
    if (!texts || !lengths) return 99;
    for (uint64_t at = 0; at < count; at++) {
        memcpy(joined + *length, texts[at], lengths[at]);
        *length += lengths[at];
        joined[(*length)++] = '|';
    }
    *out = buffer_of(joined, *length);
    return 0;
}

int64_t address_of(const void *data, uint64_t length) { return (int64_t)data; }

/* More arguments than there are registers. */
double weigh(int32_t a, double b, uint8_t c, int64_t d, const void *e, uint64_t e_length, int32_t f, uint8_t g, int32_t h) {
    return a + 10 * b + 100 * c + 1e3 * d + 1e4 * e_length + 1e5 * f + 1e6 * g + 1e7 * h;
}

int32_t answer(int32_t status, int32_t code, const void *message, uint64_t size, int64_t claimed, record *error) {
    static const record zeroed;
    if (memcmp(error, &zeroed, sizeof zeroed)) return 99;
    error->code = code;
    error->message_length = claimed < 0 ? size : claimed;
    memcpy(error->message, message, size);
    return status;
}

int32_t claim_buffer(uint8_t allocate, int64_t length, int32_t status, void **out, uint64_t *out_length, record *error) {
    if (*out || *out_length) return 99;
    if (allocate) *out = buffer_of("abc", 3);
    *out_length = length;
    return status;
}

/* Zero makes no box; a negative value makes one and then fails. */
int32_t box_new(int64_t value, box **out, record *error) {
    if (value == 0) return 0;
    *out = malloc(sizeof **out);
    (*out)->value = value;
    boxes++;
    return value < 0;
}
void box_release(box *held) { held->value = -1; free(held); boxes--; }
int64_t box_value(const box *held) { entered++; return held->value; }
int32_t box_set(box *held, int64_t value, record *error) { held->value = value; return 0; }
int32_t box_take(box *held, int32_t status, record *error) { entered++; box_release(held); return status; }
void box_merge(box *into, box *from) { into->value += from->value; box_release(from); }

/* Waits, for at most five seconds, until it is cancelled. Negative if it was not, or if the box is gone by then. */
int64_t box_wait(const box *held) {
    entered++;
    for (int turn = 0; turn < 5000; turn++, usleep(1000))
        if (aug_native_cancelled_v1()) return held->value;
    return -1;
}

uint8_t is_cancelled(void) { return aug_native_cancelled_v1(); }
bool plain_is_longer(const char *text, int32_t than) { return strlen(text) > (size_t)than; }
