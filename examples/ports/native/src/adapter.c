/* An adapter with one fault, on purpose: its case passes, and `aug-lsp test --audit` finds it. */
#include "aug_ports.h"
#include <stdio.h>
#include <stdlib.h>

int32_t aug_ports_parse_v1(const void *text, uint64_t text_length, int64_t *result, aug_native_error_v1 *error) {
    long port = text_length > 0 ? strtol(text, NULL, 10) : 0;
    if (port < 1 || port > 65535) {
        error->message_length = (uint32_t)snprintf((char *)error->message, sizeof error->message, "not a port");
        return error->code = 1;
    }
    *result = port;
    return 0;
}
