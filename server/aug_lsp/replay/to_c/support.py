"""The C helper functions of a reproducer. Each file gets only those that it uses."""

from aug_lsp.codegen.c.header import TAKEN_NAMES

HELPERS = {
    "error": "static aug_native_error_v1 error;",
    "failed": r"""
static int failed(int32_t status) {
    int length = error.message_length < 512 ? (int)error.message_length : 512;
    if (status) fprintf(stderr, "error %d: %.*s\n", error.code ? error.code : status, length, (char *)error.message);
    memset(&error, 0, sizeof error);
    return status != 0;
}""",
    "must": "static void must(int32_t status) { if (failed(status)) exit(1); }",
    "refused": r"""
static int refused(int is_forbidden, const char *reason) {
    if (is_forbidden) fprintf(stderr, "%s\n", reason);
    return is_forbidden;
}""",
    "is_text": """
static int is_text(const unsigned char *bytes, uint64_t length) {
    static const uint32_t least[] = {0, 0x80, 0x800, 0x10000};
    for (uint64_t i = 0; i < length;) {
        uint32_t code = bytes[i++];
        if (code < 0x80) continue;
        int more = 1 + (code >= 0xe0) + (code >= 0xf0);
        if (code < 0xc0 || code >= 0xf8 || length - i < (uint64_t)more) return 0;
        code &= 0x3fu >> more;
        for (int n = 0; n < more; n++, i++) {
            if (bytes[i] >> 6 != 2) return 0;
            code = code << 6 | (bytes[i] & 0x3fu);
        }
        if (code < least[more] || code > 0x10ffff || code >> 11 == 0x1b) return 0;
    }
    return 1;
}""",
    "from_bits": """
static double from_bits(uint64_t bits) {
    double number;
    memcpy(&number, &bits, sizeof number);
    return number;
}""",
    "copy_floats": r"""
static void copy_floats(double *to, uint64_t expected, const double *from, uint64_t length) {
    if (length != expected) {
        fprintf(stderr, "%llu items, unlike when recorded\n", (unsigned long long)length);
        exit(1);
    }
    if (length) memcpy(to, from, length * sizeof *to);
}""",
    "print_floats": r"""
static void print_floats(const char *name, const double *items, uint64_t length) {
    printf("%s = [", name);
    for (uint64_t i = 0; i < length; i++) printf("%s%.17g", i ? ", " : "", items[i]);
    printf("]\n");
}""",
    "print_bytes": r"""
static void print_bytes(const char *name, const void *data, uint64_t length) {
    printf("%s = \"", name);
    for (uint64_t i = 0; i < length; i++) {
        int byte = ((const unsigned char *)data)[i];
        printf(byte < 32 || byte > 126 || byte == '"' || byte == '\\' ? "\\x%02x" : "%c", byte);
    }
    printf("\"\n");
}""",
}
"""Each helper comes after those that it calls."""

CANCELLED = "aug_native_cancelled_v1"
_USED_BY_STATEMENTS = {"main", "status", "exit", "memcpy", "memset", "printf", "fprintf", "setvbuf"}
RESERVED = frozenset({*TAKEN_NAMES, *HELPERS, *_USED_BY_STATEMENTS, CANCELLED, "i386", "alloca"})
