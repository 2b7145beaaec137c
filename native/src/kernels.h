/* The arithmetic. These loops vectorise without -ffast-math, which `make vectorised` checks. */
#ifndef AUG_KERNELS_H
#define AUG_KERNELS_H

#include <stddef.h>

/* An operation that commutes, so that a single item is the same on either side. */
typedef struct {
    const char *verb;
    void (*paired)(double *restrict out, const double *left, const double *right, size_t count);
    void (*stretched)(double *restrict out, const double *items, double single, size_t count);
} elementwise;

extern const elementwise aug_addition, aug_multiplication;

double aug_pairwise_sum(const double *items, size_t count);

#endif
