/* Stands in for the header that comes with August's compiler. */
#ifndef AUG_NATIVE_ABI_1_H
#define AUG_NATIVE_ABI_1_H
#include <stddef.h>
#include <stdint.h>
#define AUG_NATIVE_ABI_VERSION 1
#define AUG_NATIVE_ERROR_MESSAGE_CAPACITY 512
typedef struct { int32_t code; uint32_t message_length; unsigned char message[512]; } aug_native_error_v1;
uint8_t aug_native_cancelled_v1(void);
#endif
