/* Keeps the last pair of unequal values that each comparison in the library saw. */
#define _GNU_SOURCE
#include <string.h>
#include <strings.h>

#include "feedback.h"

#define SLOT_BITS 10
#define SLOTS (1 << SLOT_BITS)
#define OPERAND_BYTES 32
#define SMALLEST_PAGE 4096

enum kind { OTHER, INTEGERS, CONSTANT_AND_INTEGER };

/* No operand is aligned like a pointer, so the search for lost blocks never takes one for a reference. */
struct comparison {
    _Alignas(8) uint8_t kind;
    uint8_t lengths[2];
    uint8_t operands[2][OPERAND_BYTES];
};

static struct comparison comparisons[SLOTS];
static bool is_used[SLOTS];

void forget_comparisons(void) { memset(is_used, 0, sizeof is_used); }

/* Copies this program's comparisons to `out`, which has room for SLOTS, and returns their number. */
EXPORTED int aug_lsp_read_comparisons(struct comparison *out) {
    int length = 0;
    for (size_t slot = 0; slot < SLOTS; slot++)
        if (is_used[slot]) out[length++] = comparisons[slot];
    return length;
}

static struct comparison *slot_for(uint64_t key) {
    size_t slot = key * UINT64_C(0x9E3779B97F4A7C15) >> (64 - SLOT_BITS);
    is_used[slot] = true;
    return &comparisons[slot];
}

/* A key holds only the low bits of an address, which are the same wherever the library is loaded. */
static uint64_t key_of(uintptr_t caller, uint64_t detail) { return caller % SMALLEST_PAGE + detail * SMALLEST_PAGE; }

static void note_numbers(uint64_t key, const void *first, const void *second, size_t width, enum kind kind) {
    if (!is_observing || memcmp(first, second, width) == 0) return;
    struct comparison *noted = slot_for(key);
    noted->kind = kind;
    noted->lengths[0] = noted->lengths[1] = (uint8_t)width;
    memcpy(noted->operands[0], first, width);
    memcpy(noted->operands[1], second, width);
}

#define NUMBER_HOOK(name, type, kind)                                                                                  \
    EXPORTED void __wrap___sanitizer_cov_trace_##name(type first, type second) {                                       \
        note_numbers(key_of(CALLER, 0), &first, &second, sizeof first, kind);                                          \
    }

NUMBER_HOOK(cmp1, uint8_t, INTEGERS)
NUMBER_HOOK(cmp2, uint16_t, INTEGERS)
NUMBER_HOOK(cmp4, uint32_t, INTEGERS)
NUMBER_HOOK(cmp8, uint64_t, INTEGERS)
NUMBER_HOOK(const_cmp1, uint8_t, CONSTANT_AND_INTEGER)
NUMBER_HOOK(const_cmp2, uint16_t, CONSTANT_AND_INTEGER)
NUMBER_HOOK(const_cmp4, uint32_t, CONSTANT_AND_INTEGER)
NUMBER_HOOK(const_cmp8, uint64_t, CONSTANT_AND_INTEGER)
NUMBER_HOOK(cmpf, float, OTHER)
NUMBER_HOOK(cmpd, double, OTHER)

/* `cases` holds their number, the value's width in bits, and then each case. */
EXPORTED void __wrap___sanitizer_cov_trace_switch(uint64_t value, const uint64_t *cases) {
    size_t width = cases[1] >= 64 ? 8 : (cases[1] + 7) / 8;
    for (uint64_t at = 0; is_observing && at < cases[0]; at++)
        note_numbers(key_of(CALLER, at), &cases[2 + at], &value, width, CONSTANT_AND_INTEGER);
}

/* Stops at the end of the page, since the real function may not have read that far. `volatile` keeps the loop
 * from becoming a call of memcpy, which a sanitizer would check. */
static uint8_t copy_operand(uint8_t *out, const volatile uint8_t *operand, size_t size, bool is_text) {
    size_t on_page = SMALLEST_PAGE - (uintptr_t)operand % SMALLEST_PAGE;
    uint8_t length = 0;
    for (; length < size && length < on_page && length < OPERAND_BYTES; length++)
        if (!(out[length] = operand[length]) && is_text) break;
    return length;
}

static void note_memory(uintptr_t caller, const void *first, size_t first_size, const void *second, size_t second_size,
                        bool is_text) {
    struct comparison noted = {0};
    noted.lengths[0] = copy_operand(noted.operands[0], first, first_size, is_text);
    noted.lengths[1] = copy_operand(noted.operands[1], second, second_size, is_text);
    /* One call in a loop may try each word of a table, so the operands are part of the key. */
    uint64_t hash = 0;
    for (size_t at = 0; at < OPERAND_BYTES; at++)
        hash = (hash * 31 + noted.operands[0][at]) * 31 + noted.operands[1][at];
    *slot_for(key_of(caller, hash)) = noted;
}

/* Outside a program each of these ends in a tail call, so a crash has the stack that it has in any other build. */
#define MEMORY_HOOK(result, name, parameters, arguments, first_size, second_size, is_text)                             \
    EXPORTED result __wrap_##name parameters {                                                                         \
        if (is_observing) note_memory(CALLER, second, second_size, first, first_size, is_text);                        \
        return name arguments;                                                                                         \
    }

MEMORY_HOOK(int, memcmp, (const void *first, const void *second, size_t size), (first, second, size), size, size, false)
MEMORY_HOOK(int, bcmp, (const void *first, const void *second, size_t size), (first, second, size), size, size, false)
MEMORY_HOOK(int, strcmp, (const char *first, const char *second), (first, second), SIZE_MAX, SIZE_MAX, true)
MEMORY_HOOK(int, strcasecmp, (const char *first, const char *second), (first, second), SIZE_MAX, SIZE_MAX, true)
MEMORY_HOOK(int, strncmp, (const char *first, const char *second, size_t size), (first, second, size), size, size, true)
MEMORY_HOOK(int, strncasecmp, (const char *first, const char *second, size_t size), (first, second, size), size, size,
            true)
MEMORY_HOOK(char *, strstr, (const char *first, const char *second), (first, second), SIZE_MAX, SIZE_MAX, true)
MEMORY_HOOK(void *, memmem, (const void *first, size_t size, const void *second, size_t sought),
            (first, size, second, sought), size, sought, false)
