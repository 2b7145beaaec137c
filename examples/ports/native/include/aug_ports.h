/* The C side of native.abi.json. */
#ifndef AUG_PORTS_H
#define AUG_PORTS_H

#include <stddef.h>
#include <stdint.h>

#ifdef _WIN32
#define AUG_PORTS_EXPORT __declspec(dllexport)
#else
#define AUG_PORTS_EXPORT __attribute__((visibility("default")))
#endif

#ifdef __cplusplus
#define AUG_PORTS_NOEXCEPT noexcept
extern "C" {
#else
#define AUG_PORTS_NOEXCEPT
#endif

/* All that August's aug-native-abi-1.h declares, under its guard, so that either may be included first. */
#if !defined(AUG_NATIVE_ABI_1_H) && !defined(AUG_NATIVE_ERROR_V1_DEFINED)
#define AUG_NATIVE_ABI_1_H
#define AUG_NATIVE_ABI_VERSION 1
#define AUG_NATIVE_ERROR_MESSAGE_CAPACITY 512
typedef struct {
    int32_t code;
    uint32_t message_length;
    unsigned char message[512];
} aug_native_error_v1;
uint8_t aug_native_cancelled_v1(void);
#endif

AUG_PORTS_EXPORT int32_t aug_ports_parse_v1(const void *text, uint64_t text_length, int64_t *result, aug_native_error_v1 *error) AUG_PORTS_NOEXCEPT;

#ifdef __cplusplus
}
#endif

#endif
