#include "aug_zstd.h"
#include "aug_support.h"
#include <zstd.h>

int32_t aug_zstd_version_v1(void **result, uint64_t *result_length, aug_native_error_v1 *error) {
    return aug_copy_text(ZSTD_versionString(), result, result_length, error);
}

void aug_zstd_text_release_v1(void *released) {
    free(released);
}

int32_t aug_zstd_compress_v1(const void *data, uint64_t data_length, void **result, uint64_t *result_length, aug_native_error_v1 *error) {
    size_t capacity = ZSTD_compressBound(data_length);
    void *frame = malloc(capacity);
    if (frame == NULL) return aug_fail(error, AUG_OUT_OF_MEMORY, "out of memory");
    size_t size = ZSTD_compress(frame, capacity, data, data_length, ZSTD_CLEVEL_DEFAULT);
    if (ZSTD_isError(size)) {
        free(frame);
        return aug_fail(error, 1, "%s", ZSTD_getErrorName(size));
    }
    *result = frame;
    *result_length = size;
    return 0;
}

void aug_zstd_bytes_release_v1(void *released) {
    free(released);
}

int32_t aug_zstd_decompress_v1(const void *frame, uint64_t frame_length, int64_t limit, void **result, uint64_t *result_length, aug_native_error_v1 *error) {
    void *data = malloc((size_t)limit);
    if (data == NULL) return aug_fail(error, AUG_OUT_OF_MEMORY, "out of memory");
    size_t size = ZSTD_decompress(data, (size_t)limit, frame, frame_length);
    if (ZSTD_isError(size)) {
        free(data);
        return aug_fail(error, 2, "%s", ZSTD_getErrorName(size));
    }
    *result = data;
    *result_length = size;
    return 0;
}
