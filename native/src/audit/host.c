/* Reads the settings that a library shares with its host, and whether a page was ever touched. */
#define _DEFAULT_SOURCE
#define _DARWIN_C_SOURCE
#include <locale.h>
#include <sys/mman.h>
#ifdef __APPLE__
#include <xlocale.h>
/* A page that macOS has compressed is no longer in core. */
#define HAS_CONTENT (MINCORE_INCORE | MINCORE_PAGED_OUT)
#else
#define HAS_CONTENT 1
#endif

#include "aug_native.h"

/* host.py has the same numbers. The flags that record past exceptions are no part of the mode. */
enum { ROUNDING = 1, SUBNORMALS = 1 << 8, TRAPS = 1 << 16, PRECISION = 1 << 24 };

/* One byte for each part of this thread's floating-point mode, or -1 on an unknown processor. */
AUG_EXPORT int64_t aug_lsp_float_mode(void) {
#if defined(__x86_64__)
    uint32_t sse;
    uint16_t x87;
    __asm__ volatile("stmxcsr %0\n\tfnstcw %1" : "=m"(sse), "=m"(x87));
    uint32_t rounding = (sse >> 13 & 3) | (x87 >> 8 & 12u), subnormals = (sse >> 15 & 1) | (sse >> 5 & 2);
    uint32_t traps = (sse >> 7 & 63) & x87;
    return rounding * ROUNDING + subnormals * SUBNORMALS + traps * TRAPS + (x87 >> 8 & 3u) * PRECISION;
#elif defined(__aarch64__)
    uint64_t mode;
    __asm__ volatile("mrs %0, fpcr" : "=r"(mode));
    return (int64_t)((mode >> 22 & 3) * ROUNDING + (mode >> 24 & 1) * SUBNORMALS + (mode >> 8 & 255) * TRAPS);
#else
    return -1;
#endif
}

/* The name of the process's locale, or null while this thread has one of its own. */
AUG_EXPORT const char *aug_lsp_locale(void) {
    return uselocale((locale_t)0) == LC_GLOBAL_LOCALE ? setlocale(LC_ALL, NULL) : NULL;
}

/* A new page takes up no memory until it is read or written, by the program or by the kernel. */
AUG_EXPORT int aug_lsp_was_touched(void *page) {
    unsigned char state = 1;
    return mincore(page, 1, (void *)&state) != 0 || state & HAS_CONTENT;
}
