/* Helpers for an August adapter, in C or C++. Include the package's header first: it declares the error record.
 * aug-lsp wrote this file and never changes it again, so edit it as you like.
 *
 * Each helper returns the status that the adapter's function should return: 0, or the code of a failure. */
#ifndef AUG_SUPPORT_H
#define AUG_SUPPORT_H

#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* The codes of the helpers' own failures. August uses -1 for an argument outside its bounds. */
enum { AUG_NOT_IMPLEMENTED = -2, AUG_OUT_OF_MEMORY = -3, AUG_EMBEDDED_NUL = -4, AUG_EXCEPTION = -5, AUG_FAILED = -6 };

/* Fills the error record, as printf would: `return aug_fail(error, 1, "no table %s", name);`
 * A long message is cut between characters, because August discards one that is not valid UTF-8.
 * The code 0 would mean success, so it becomes AUG_FAILED. */
#ifdef __GNUC__
__attribute__((format(printf, 3, 4)))
#endif
static inline int32_t aug_fail(aug_native_error_v1 *error, int32_t code, const char *format, ...) {
    char text[sizeof error->message + 2]; /* Room for the first byte that does not fit, and a NUL. */
    va_list arguments;
    va_start(arguments, format);
    int wanted = vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    size_t length = wanted < 0 ? 0 : (size_t)wanted;
    if (length > sizeof error->message) {
        length = sizeof error->message;
        while (length > 0 && ((unsigned char)text[length] & 0xC0) == 0x80) length--;
    }
    memcpy(error->message, text, length);
    error->message_length = (uint32_t)length;
    error->code = code != 0 ? code : (int32_t)AUG_FAILED;
    return error->code;
}

/* Returns a copy of `length` bytes as a `string` or `Bytes` result. Its release function must call free.
 * The outputs are set only on success: after a failure, August releases any pointer that it finds there. */
static inline int32_t aug_copy_result(const void *data, uint64_t length, void **result, uint64_t *result_length,
                                      aug_native_error_v1 *error) {
    void *copy = length < SIZE_MAX ? malloc(length > 0 ? (size_t)length : 1) : NULL;
    if (copy == NULL) return aug_fail(error, AUG_OUT_OF_MEMORY, "out of memory");
    if (length > 0) memcpy(copy, data, (size_t)length);
    *result = copy;
    *result_length = length;
    return 0;
}

/* The same for a C string. NULL gives the empty string. */
static inline int32_t aug_copy_text(const char *text, void **result, uint64_t *result_length,
                                    aug_native_error_v1 *error) {
    return aug_copy_result(text, text != NULL ? strlen(text) : 0, result, result_length, error);
}

/* The same for a `List<float>` result, whose length counts items. */
static inline int32_t aug_copy_values(const double *values, uint64_t count, double **result, uint64_t *result_length,
                                      aug_native_error_v1 *error) {
    void *copy = NULL;
    uint64_t bytes = count < UINT64_MAX / sizeof *values ? count * sizeof *values : UINT64_MAX;
    int32_t status = aug_copy_result(values, bytes, &copy, &bytes, error);
    if (status != 0) return status;
    *result = (double *)copy;
    *result_length = count;
    return 0;
}

/* Makes a NUL-terminated copy of a `string` input, which has no NUL at its end. Free `*copy` afterwards.
 * It fails if the input holds a NUL, since C would silently read only the part before it. */
static inline int32_t aug_c_string(const void *text, uint64_t length, char **copy, aug_native_error_v1 *error) {
    *copy = NULL;
    if (length > 0 && memchr(text, 0, (size_t)length) != NULL)
        return aug_fail(error, AUG_EMBEDDED_NUL, "the text holds a NUL character");
    *copy = length < SIZE_MAX ? (char *)malloc((size_t)length + 1) : NULL;
    if (*copy == NULL) return aug_fail(error, AUG_OUT_OF_MEMORY, "out of memory");
    if (length > 0) memcpy(*copy, text, (size_t)length);
    (*copy)[length] = 0;
    return 0;
}

#ifdef __cplusplus
extern "C++" {
#include <exception>
#include <new>

/* Runs a body that returns a status, and turns any exception into a failure, since none may reach August:
 * `return aug_guard(error, [&]() -> int32_t { ...; return 0; });` */
template <typename Body> static inline int32_t aug_guard(aug_native_error_v1 *error, Body &&body) noexcept {
#if defined(__cpp_exceptions) || defined(_CPPUNWIND)
    try {
        return body();
    } catch (const std::bad_alloc &) {
        return aug_fail(error, AUG_OUT_OF_MEMORY, "out of memory");
    } catch (const std::exception &exception) {
        return aug_fail(error, AUG_EXCEPTION, "%s", exception.what());
    } catch (...) {
        return aug_fail(error, AUG_EXCEPTION, "unknown C++ exception");
    }
#else
    (void)error;
    return body();
#endif
}
}
#endif

#endif
