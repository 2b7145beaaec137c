#include "kernels.h"

static void add_paired(double *restrict out, const double *left, const double *right, size_t count) {
    for (size_t at = 0; at < count; at++) out[at] = left[at] + right[at]; /* vectorised */
}

static void add_stretched(double *restrict out, const double *items, double single, size_t count) {
    for (size_t at = 0; at < count; at++) out[at] = items[at] + single; /* vectorised */
}

static void multiply_paired(double *restrict out, const double *left, const double *right, size_t count) {
    for (size_t at = 0; at < count; at++) out[at] = left[at] * right[at]; /* vectorised */
}

static void multiply_stretched(double *restrict out, const double *items, double single, size_t count) {
    for (size_t at = 0; at < count; at++) out[at] = items[at] * single; /* vectorised */
}

const elementwise aug_addition = {"add", add_paired, add_stretched};
const elementwise aug_multiplication = {"multiply", multiply_paired, multiply_stretched};

enum { LANES = 8, BLOCK = 128 };

/* A compiler may not reorder one running total, so there is one for each lane of its vectors. */
static double block_sum(const double *items, size_t count) {
    double lanes[LANES] = {0};
    size_t rows = count / LANES;
    for (size_t row = 0; row < rows; row++) /* vectorised */
        for (size_t lane = 0; lane < LANES; lane++) lanes[lane] += items[row * LANES + lane];
    double total = ((lanes[0] + lanes[1]) + (lanes[2] + lanes[3])) + ((lanes[4] + lanes[5]) + (lanes[6] + lanes[7]));
    for (size_t at = rows * LANES; at < count; at++) total += items[at];
    return total;
}

double aug_pairwise_sum(const double *items, size_t count) {
    if (count <= BLOCK) return block_sum(items, count);
    size_t half = count / 2 / LANES * LANES;
    return aug_pairwise_sum(items, half) + aug_pairwise_sum(items + half, count - half);
}
