// The scanner's tokens, and its state: a stack of the open blocks and brackets.

#ifndef AUGUST_STATE_H_
#define AUGUST_STATE_H_

#include "reader.h"

enum Token {
    GAP,    // hidden; records the prefix of the line that the next token is on
    END,    // a statement ends without `;`
    INDENT, // the `:` that opens a block
    DEDENT,
    ANCHOR, // follows the keyword whose line a colon block is measured from
    TRY_ANCHOR,
    ALWAYS_ANCHOR, // `always` is measured from its `try`
    MATCH_ANCHOR,  // of a match expression, which may stand in the header of another block
    PAREN_OPEN,
    BRACKET_OPEN,
    BRACE_OPEN,
    CLOSE, // whichever bracket closes the innermost open one
    BLOCK_OPEN,
    CLOSURE_OPEN,
    ANNOTATION_OPEN,
    TUPLE_PATTERN_OPEN,
    RECORD_PATTERN_OPEN,
    TYPE_ARGUMENTS_OPEN, // valid exactly after an operand
    ELEMENT_OPEN,
    ELEMENT_CLOSE,
    ELEMENT_SELF_CLOSE,
    WORD, // reserved or not
    LABEL,
    FUNCTION_NAME,
    CLASS_NAME,
    DECLARED_TYPE, // the first word of `Type name = value`; valid exactly where a statement may begin
    LIST_AND,      // a separator, not the operator
    BINDING_MUTABLE,
    START, // valid exactly where an operand is due
    WORKER,
    WAIT,
    INPUT,
    ERROR, // valid exactly where a top-level item may begin
    CHOICE,
    INTERNAL,
    FORWARD,
    COMMENT,
    STRING,
    DOUBLE_QUOTED_TEXT,
    SINGLE_QUOTED_TEXT,
    MARKUP_TEXT,
    SKIPPED,   // a run of U+001A, which a tool may put in place of an item or a body that it could not parse
    MISPLACED, // a break or a prefix that is not allowed; in no rule, so valid only during error recovery
    RESTART,   // a declaration interrupts an unfinished item; makes error recovery return to the top level
    NEVER,
    DOT, // this and the next are never emitted; they are listed so that the scanner sees where they are valid
    LESS_THAN,
};

typedef enum {
    IN_FILE,
    IN_BRACE_BLOCK,
    IN_COLON_BLOCK,
    IN_EMPTY_BLOCK,
    IN_MATCH_HEADER,
    IN_PARENS,
    IN_BRACKETS,
    IN_BRACES,
    IN_ELEMENT
} Kind;

// Bytes only, so that the struct has no padding and serves as its own serialized form.
typedef struct {
    uint8_t kind;
    uint8_t inner[2];  // the prefix of a colon block's items; elsewhere, that of the latest `try`
    uint8_t anchor[2]; // what the next colon block directly inside is measured from
} Frame;

enum { MAX_FRAMES = 203 };

typedef struct {
    uint8_t prefix[2]; // of the current line
    uint8_t in_gap;    // layout is settled up to the next token, and comments remain before it
    uint8_t depth;
    Frame frames[MAX_FRAMES];
} Scanner;

typedef char state_fits_the_buffer[sizeof(Scanner) <= TREE_SITTER_SERIALIZATION_BUFFER_SIZE ? 1 : -1];

typedef struct {
    Scanner *scanner;
    Reader *reader;
    const bool *valid;
    bool recovering;
} Scan;

static inline Prefix load(const uint8_t bytes[2]) { return (Prefix)(bytes[0] | bytes[1] << 8); }

static inline void store(uint8_t bytes[2], Prefix prefix) {
    bytes[0] = (uint8_t)prefix;
    bytes[1] = (uint8_t)(prefix >> 8);
}

static bool begins_with(Prefix whole, Prefix part) {
    if ((whole & MIXED) == MIXED) return false;
    return part == 0 || ((whole & MIXED) == (part & MIXED) && (whole & WIDTH) >= (part & WIDTH));
}

// The stack of frames

static inline Frame *top(Scanner *scanner) { return &scanner->frames[scanner->depth - 1]; }

static bool push(Scanner *scanner, Kind kind) {
    if (scanner->depth == MAX_FRAMES) return false;
    scanner->frames[scanner->depth++] = (Frame){.kind = (uint8_t)kind};
    return true;
}

static void pop(Scanner *scanner) {
    if (scanner->depth == 1) return;
    bool was_block = top(scanner)->kind < IN_MATCH_HEADER;
    scanner->depth--;
    if (was_block && top(scanner)->kind == IN_MATCH_HEADER) scanner->depth--;
}

// The colon block that rules the layout here, if no bracket has been opened within it.
static Frame *ruling_block(Scanner *scanner) {
    Frame *frame = top(scanner);
    while (frame->kind == IN_MATCH_HEADER) frame--;
    return frame->kind == IN_COLON_BLOCK ? frame : NULL;
}

static bool is_enclosed(const Scanner *scanner) {
    for (int index = scanner->depth - 1; index > 0; index--) {
        if (scanner->frames[index].kind >= IN_PARENS) return true;
    }
    return false;
}

// After a syntax error the parser may have left constructs whose frames are still here.
static void drop_stale_frames(Scan *scan) {
    if (scan->valid[ERROR]) scan->scanner->depth = 1;
    if (!scan->valid[END] && !scan->valid[DECLARED_TYPE]) return;
    while (top(scan->scanner)->kind >= IN_MATCH_HEADER) scan->scanner->depth--;
}

static inline bool emit(Scan *scan, enum Token token) {
    scan->reader->lexer->result_symbol = (TSSymbol)token;
    return true;
}

// Ends the token here. It may have spanned lines.
static bool emit_text(Scan *scan, enum Token token) {
    mark_end(scan->reader);
    store(scan->scanner->prefix, scan->reader->prefix);
    return emit(scan, token);
}

#endif
