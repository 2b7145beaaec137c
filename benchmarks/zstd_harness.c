/* A libFuzzer harness for the tutorial's adapter, as its author would write one. */
#include <stdlib.h>
#include <string.h>

#include "aug_zstd.h"

static void decompress(const void *frame, uint64_t length, int64_t limit) {
    aug_native_error_v1 error = {0};
    void *data = NULL;
    uint64_t data_length = 0;
    if (aug_zstd_decompress_v1(frame, length, limit, &data, &data_length, &error) == 0) aug_zstd_bytes_release_v1(data);
}

/* The first two bytes are the limit. The rest is decompressed as it is, and again after compressing it. */
int LLVMFuzzerTestOneInput(const uint8_t *input, size_t size) {
    aug_native_error_v1 error = {0};
    void *result = NULL;
    uint64_t length = 0;
    uint16_t limit;
    if (size < sizeof limit) return 0;
    memcpy(&limit, input, sizeof limit);
    input += sizeof limit;
    size -= sizeof limit;

    if (aug_zstd_version_v1(&result, &length, &error) == 0) aug_zstd_text_release_v1(result);
    decompress(input, size, limit + 1);
    if (aug_zstd_compress_v1(input, size, &result, &length, &error) == 0) {
        decompress(result, length, limit + 1);
        aug_zstd_bytes_release_v1(result);
    }
    return 0;
}
