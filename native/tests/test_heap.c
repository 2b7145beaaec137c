/* The heap watcher's allocator, called directly so that the sanitizers can watch it in turn. */
#define _GNU_SOURCE
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "audit/heap/heap.h"

#ifdef WATCHES_HEAP
#define CHECK(condition) ((condition) ? (void)0 : (fprintf(stderr, "line %d: %s\n", __LINE__, #condition), exit(1)))

int aug_lsp_note_lost(int64_t since, const uintptr_t *ranges, size_t count);

enum { CAPACITY = 16, FILL = 'Z' };
static const struct request here = {MALLOC, NULL};

static void on_fault(int number, siginfo_t *info, void *context) {
    if (!blocks_take_fault(info->si_addr, context)) signal(number, SIG_DFL);
}

static char *take(size_t size) { return block_allocate(size, 16, false, here); }

/* Whether exactly this was noted since the last time of asking. */
static bool noted(enum misuse misuse, int64_t offset) {
    blocks_check_margins();
    bool is_so = ledger->count == 1 && ledger->notes[0].misuse == misuse && ledger->notes[0].offset == offset;
    ledger->count = 0;
    return is_so;
}

static void test_every_size_is_usable_to_its_last_byte(void) {
    for (size_t size = 0; size < 40000; size += 1 + size / 8)
        for (size_t alignment = 16; alignment <= 2048; alignment *= 8) {
            bool zeroed = size % 2;
            char *block = block_allocate(size, alignment, zeroed, here);
            CHECK(block && (uintptr_t)block % alignment == 0);
            for (size_t at = 0; at < size; at++) CHECK(block[at] == (zeroed ? 0 : FILL));
            memset(block, 1, size);
            block_free(block, here);
        }
    CHECK(ledger->count == 0 && ledger->live_blocks == 0 && ledger->live_bytes == 0 && ledger->open_bytes == 0);
}

static void test_stray_writes_and_wrong_frees_are_noted(void) {
    char *block = take(5);
    block[5] = 0;
    CHECK(noted(WROTE_OUTSIDE, 5));
    block_free(block, here);
    block = take(40);
    block_free(block + 16, here);
    CHECK(noted(FREED_INSIDE, 16));
    block_free(block, here);
    block_free(block = take(8), here);
    block_free(block, here);
    CHECK(noted(FREED_TWICE, 0));
}

static void test_a_forbidden_access_is_noted_and_goes_on(void) {
    volatile char *block = take(32);
    block[32] = 7;
    CHECK(noted(WROTE_OUTSIDE, 32) && block[32] == 7);
    block_free((void *)(uintptr_t)block, here);
    block = take(32);
    block_free((void *)(uintptr_t)block, here);
    CHECK(block[3] == FILL && noted(READ_FREED, 3));
}

static void test_a_slot_is_reused_only_after_a_wait(void) {
    char *first = take(1), *next = NULL;
    int turns = 0;
    for (block_free(first, here); next != first && turns < 10000; turns++) block_free(next = take(1), here);
    CHECK(next == first && turns > 1000 && ledger->count == 0);
}

static void test_only_a_block_that_nothing_leads_to_is_lost(void) {
    char *root = take(24), *child = take(8), *lost = take(77);
    memcpy(root + 3, &child, sizeof child);
    CHECK(aug_lsp_note_lost(0, (uintptr_t[]){(uintptr_t)&root, (uintptr_t)(&root + 1)}, 1));
    CHECK(noted(LOST, 0) && ledger->notes[0].size == 77);
    block_free(root, here), block_free(child, here), block_free(lost, here);
}

int main(void) {
    static struct ledger *shared;
    shared = calloc(1, sizeof *shared + CAPACITY * sizeof(struct note));
    shared->capacity = CAPACITY, shared->fill = FILL;
    CHECK(blocks_start(shared));
    struct sigaction action = {.sa_flags = SA_SIGINFO};
    action.sa_sigaction = on_fault;
    sigaction(SIGSEGV, &action, NULL);
    for (int is_fenced = 0; is_fenced < 2; is_fenced++) {
        ledger->fences_left = is_fenced ? 1000000 : 0;
        test_every_size_is_usable_to_its_last_byte();
        test_stray_writes_and_wrong_frees_are_noted();
        test_a_slot_is_reused_only_after_a_wait();
        test_only_a_block_that_nothing_leads_to_is_lost();
    }
    test_a_forbidden_access_is_noted_and_goes_on();
    puts("heap: passed");
}
#else
int main(void) { puts("heap: the watcher does not run on this platform"); }
#endif
