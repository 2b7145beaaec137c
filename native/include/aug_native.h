/* The parts of aug-native-abi-1 that every library shares. */
#ifndef AUG_NATIVE_H
#define AUG_NATIVE_H

#include <stdint.h>

#ifdef _WIN32
#define AUG_EXPORT __declspec(dllexport)
#else
#define AUG_EXPORT __attribute__((visibility("default")))
#endif

/* Filled in by a call that returns a status other than 0. The message is UTF-8 and needs no terminator. */
typedef struct {
    int32_t code;
    uint32_t message_length;
    unsigned char message[512];
} aug_native_error_v1;

#endif
