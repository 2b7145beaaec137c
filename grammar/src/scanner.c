// The external scanner: line breaks, layout, text, and the tokens whose kind depends on what follows them.
//
// Its state is a stack of the open blocks and brackets. Tokens that end a statement or a block have no width and
// stand directly after the previous token, so trailing comments and blank lines belong to no statement.

#include "lookahead.h"
#include "tree_sitter/alloc.h"

enum Token {
    GAP,            // hidden; records the prefix of the line that the next token is on
    END,            // a statement ends without `;`
    INDENT,         // the `:` that opens a block
    DEDENT,
    ANCHOR,         // follows the keyword whose line a colon block is measured from
    TRY_ANCHOR,
    ALWAYS_ANCHOR,  // `always` is measured from its `try`
    MATCH_ANCHOR,   // of a match expression, which may stand in the header of another block
    PAREN_OPEN,
    BRACKET_OPEN,
    BRACE_OPEN,
    CLOSE,          // whichever bracket closes the innermost open one
    BLOCK_OPEN,
    CLOSURE_OPEN,
    ANNOTATION_OPEN,
    TUPLE_PATTERN_OPEN,
    RECORD_PATTERN_OPEN,
    TYPE_ARGUMENTS_OPEN,  // valid exactly after an operand
    ELEMENT_OPEN,
    ELEMENT_CLOSE,
    ELEMENT_SELF_CLOSE,
    WORD,           // reserved or not
    LABEL,
    FUNCTION_NAME,
    CLASS_NAME,
    DECLARED_TYPE,  // the first word of `Type name = value`; valid exactly where a statement may begin
    LIST_AND,       // a separator, not the operator
    BINDING_MUTABLE,
    START,          // valid exactly where an operand is due
    WORKER,
    WAIT,
    INPUT,
    ERROR,          // valid exactly where a top-level item may begin
    CHOICE,
    INTERNAL,
    FORWARD,
    COMMENT,
    STRING,
    DOUBLE_QUOTED_TEXT,
    SINGLE_QUOTED_TEXT,
    MARKUP_TEXT,
    SKIPPED,        // a run of U+001A, which a tool may put in place of an item or a body that it could not parse
    MISPLACED,      // a break or a prefix that is not allowed; in no rule, so valid only during error recovery
    RESTART,        // a declaration interrupts an unfinished item; makes error recovery return to the top level
    NEVER,
};

typedef enum { IN_FILE, IN_BRACE_BLOCK, IN_COLON_BLOCK, IN_EMPTY_BLOCK, IN_MATCH_HEADER, IN_PARENS, IN_BRACKETS,
               IN_BRACES, IN_ELEMENT } Kind;

// Bytes only, so that the struct has no padding and serves as its own serialized form.
typedef struct {
    uint8_t kind;
    uint8_t inner[2];   // the prefix of a colon block's items; elsewhere, that of the latest `try`
    uint8_t anchor[2];  // what the next colon block directly inside is measured from
} Frame;

enum { MAX_FRAMES = 203 };

typedef struct {
    uint8_t prefix[2];  // of the current line
    uint8_t in_gap;     // layout is settled up to the next token, and comments remain before it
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

// Text

static bool open_hole(Scan *scan) { return push(scan->scanner, IN_BRACES) && emit_text(scan, BRACE_OPEN); }

static bool scan_quoted_text(Scan *scan, enum Token token, int32_t quote) {
    Reader *reader = scan->reader;
    bool any = false;
    while (peek(reader) != quote && !at_end(reader)) {
        int32_t c = peek(reader);
        advance(reader);
        if (c == '{' && peek(reader) != '{' && !any) return open_hole(scan);
        if ((c == '{' || c == '}') && !take(reader, c)) break;
        if (c == '\\' && !at_end(reader)) advance(reader);
        any = emit_text(scan, token);
    }
    return any;
}

static bool scan_markup_child(Scan *scan) {
    Reader *reader = scan->reader;
    if (take(reader, '{')) return open_hole(scan);
    if (take(reader, '<')) {
        return peek(reader) != '/' && push(scan->scanner, IN_ELEMENT) && emit_text(scan, ELEMENT_OPEN);
    }
    if (at_end(reader) || (take(reader, '$') && is_one_of(peek(reader), "\"'"))) return false;
    while (peek(reader) != '<' && peek(reader) != '{' && !at_end(reader)) advance(reader);
    return emit_text(scan, MARKUP_TEXT);
}

// Layout

static bool scan_anchor(Scan *scan) {
    Scanner *scanner = scan->scanner;
    const bool *valid = scan->valid;
    // Where both are valid, `match` begins a statement.
    enum Token token = valid[ANCHOR] ? ANCHOR : valid[TRY_ANCHOR] ? TRY_ANCHOR
                     : valid[ALWAYS_ANCHOR] ? ALWAYS_ANCHOR : MATCH_ANCHOR;
    if (token == MATCH_ANCHOR && !push(scanner, IN_MATCH_HEADER)) return false;
    Frame *frame = top(scanner);
    if (token == TRY_ANCHOR && frame->kind != IN_COLON_BLOCK) store(frame->inner, load(scanner->prefix));
    store(frame->anchor, load(token == ALWAYS_ANCHOR ? frame->inner : scanner->prefix));
    return emit(scan, token);
}

static bool scan_indent(Scan *scan) {
    Reader *reader = scan->reader;
    advance(reader);
    mark_end(reader);
    skip_trivia(reader);
    Prefix base = load(top(scan->scanner)->anchor), inner = reader->prefix;
    bool has_body = reader->saw_break && !at_end(reader) && inner != base && begins_with(inner, base);
    if (!push(scan->scanner, has_body ? IN_COLON_BLOCK : IN_EMPTY_BLOCK)) return false;
    store(top(scan->scanner)->inner, inner);
    return emit(scan, INDENT);
}

static bool emit_dedent(Scan *scan) {
    while (top(scan->scanner)->kind == IN_MATCH_HEADER) scan->scanner->depth--;
    pop(scan->scanner);
    return emit(scan, DEDENT);
}

// What the first token of a line may be to the line above.
typedef enum { NEW_ITEM, OPERATOR, CONTINUATION, NEXT_BLOCK, DECLARATION } Lead;

// Whether a word begins an unindented line, although no declaration may stand here.
static bool is_at_margin(Scan *scan) {
    bool in_place = !scan->recovering && (scan->valid[FUNCTION_NAME] || top(scan->scanner)->kind == IN_ELEMENT);
    return scan->reader->prefix == 0 && is_letter(peek(scan->reader)) && !in_place;
}

static Lead read_lead(Scan *scan) {
    Reader *reader = scan->reader;
    const bool *valid = scan->valid;
    bool after_operand = valid[TYPE_ARGUMENTS_OPEN];
    bool may_declare = is_at_margin(scan);
    Word word = read_word(reader);
    if (word.text[0]) {
        if (IS_ANY(&word, "else", "catch", "always")) return NEXT_BLOCK;
        if (is(&word, "mutable")) return valid[BINDING_MUTABLE] ? CONTINUATION : NEW_ITEM;
        if (is(&word, "and") && valid[LIST_AND]) return CONTINUATION;
        if (IS_ANY(&word, "and", "or", "otherwise", "with")) return after_operand ? OPERATOR : CONTINUATION;
        bool continues = IS_ANY(&word, "to", "as", "implements", "returns", "streams", "unless", "uses", "changes",
                                "shared", "fresh", "scoped");
        if (continues) return CONTINUATION;
        bool may_be_function = valid[PAREN_OPEN] || valid[WORD] || is_enclosed(scan->scanner);
        return may_declare && sees_new_declaration(reader, &word, may_be_function) ? DECLARATION : NEW_ITEM;
    }
    int32_t c = peek(reader);
    if (take(reader, '=')) return peek(reader) == '=' ? OPERATOR : CONTINUATION;
    if (after_operand && is_one_of(c, ".([<>!+-*/%")) return OPERATOR;
    if (c == '{') return valid[BLOCK_OPEN] ? CONTINUATION : NEW_ITEM;
    return is_one_of(c, ".,:;<") && !(c == '<' && valid[START]) ? CONTINUATION : NEW_ITEM;
}

// Passes the gap before the next token. If `unfinished`, its comments and space are still to be scanned.
static bool emit_gap(Scan *scan, enum Token token, Prefix prefix, bool unfinished) {
    store(scan->scanner->prefix, prefix);
    scan->scanner->in_gap = unfinished;
    return emit(scan, token);
}

// The reader is at the first token of a line, or after comments. Tokens end where the gap begins, until `mark_end`.
static bool scan_gap(Scan *scan, bool has_comments) {
    Reader *reader = scan->reader;
    const bool *valid = scan->valid;
    Frame *block = ruling_block(scan->scanner);
    Prefix prefix = reader->prefix;
    int32_t c = peek(reader);
    bool may_end = valid[END] && !scan->recovering, misplaced = false;

    bool closes = at_end(reader) || is_one_of(c, ")]}");
    bool leaves_block = block && closes;
    if (block && reader->saw_break && !at_end(reader)) {
        Prefix base = load(block[-1].anchor);
        bool outside = prefix == 0 || begins_with(base, prefix);
        leaves_block |= outside;
        misplaced = c != SUBSTITUTE && !outside && !begins_with(prefix, load(block->inner));
    }
    if (may_end && (leaves_block || closes)) return emit(scan, END);
    if (leaves_block && (!misplaced || scan->recovering)) return emit_dedent(scan);
    if (at_end(reader) && !has_comments) return false;

    bool at_item = block && valid[SKIPPED] && !valid[BLOCK_OPEN] && c != SUBSTITUTE;
    bool stray = at_item && prefix != load(block->inner);
    bool unfinished = has_comments || c == '/';
    bool lead_matters = !scan->recovering && (may_end || stray || valid[TYPE_ARGUMENTS_OPEN]);
    if (reader->saw_break && (lead_matters || is_at_margin(scan))) {
        Lead lead = read_lead(scan);
        bool stops = lead == OPERATOR && !is_enclosed(scan->scanner);
        if (may_end && (stops || (lead != OPERATOR && lead != CONTINUATION))) return emit(scan, END);
        if (lead == DECLARATION) {
            scan->scanner->depth = 1;
            return emit_gap(scan, RESTART, prefix, true);
        }
        misplaced |= stops || (stray && lead != NEXT_BLOCK);
        // The reader has left the gap, so its end cannot be marked any more.
        unfinished = true;
    }
    if (!unfinished) mark_end(reader);
    enum Token token = scan->recovering ? (reader->saw_break ? END : GAP) : misplaced ? MISPLACED : GAP;
    return emit_gap(scan, token, prefix, unfinished);
}

// Takes the next comment of a settled gap, or the space at its end.
static bool scan_rest_of_gap(Scan *scan) {
    Reader *reader = scan->reader;
    while (is_space(peek(reader))) move(reader, true);
    mark_end(reader);
    bool closed = true;
    if (!read_comment(reader, &closed)) {
        scan->scanner->in_gap = false;
        return emit(scan, GAP);
    }
    mark_end(reader);
    return emit(scan, closed ? COMMENT : MISPLACED);
}

// Words and brackets

static bool emit_declared_name(Scan *scan, Header header) {
    enum Token token = header == CLASS_HEADER ? CLASS_NAME : FUNCTION_NAME;
    if (header == NO_HEADER || !scan->valid[token]) return false;
    store(top(scan->scanner)->anchor, load(scan->scanner->prefix));
    return emit(scan, token);
}

// After the first word of an item and the word that follows it, which is empty if none does.
static bool scan_item_head(Scan *scan, const Word *word, Word second) {
    Reader *reader = scan->reader;
    const bool *valid = scan->valid;
    if (valid[ERROR] && is_name(&second)) {
        if (is(word, "error")) return emit(scan, ERROR);
        if (IS_ANY(word, "choice", "internal", "forward") && is_letter(next_char(reader))) {
            Word third = read_word(reader);
            if (is(&third, "to")) return emit(scan, is(word, "forward") ? FORWARD : DECLARED_TYPE);
            return is(&third, "from") && !is(word, "forward") && emit(scan, is(word, "choice") ? CHOICE : INTERNAL);
        }
    }
    if (!second.text[0]) {
        if (take(reader, '<') && !skip_angles(reader, valid[FUNCTION_NAME])) return false;
        if (next_is(reader, '(')) {
            if (!valid[FUNCTION_NAME]) return false;
            Header header = valid[CLASS_NAME] ? header_by_parameters(reader) : NO_HEADER;
            return emit_declared_name(scan, header == NO_HEADER && !valid[START] ? FUNCTION_HEADER : header);
        }
        second = read_word(reader);
    }
    if (is_name(&second)) {
        return valid[DECLARED_TYPE] && is_name(word) && next_assigns(reader) && emit(scan, DECLARED_TYPE);
    }
    return header_by_clause(reader, second) == CLASS_HEADER && emit_declared_name(scan, CLASS_HEADER);
}

static bool scan_word(Scan *scan) {
    Reader *reader = scan->reader;
    const bool *valid = scan->valid;
    bool at_head = valid[DECLARED_TYPE] || valid[FUNCTION_NAME];
    bool may_be_keyword = is_one_of(peek(reader), valid[START] ? "swi" : "am");
    if (!at_head && !may_be_keyword && !valid[WORD] && !valid[LABEL]) return false;

    Word word = read_word(reader);
    mark_end(reader);
    if (is(&word, "missing")) return false;
    if (valid[WORD]) return !(valid[START] && IS_ANY(&word, "true", "false", "null")) && emit(scan, WORD);
    if (valid[LIST_AND] && is(&word, "and")) return emit(scan, LIST_AND);
    if (valid[BINDING_MUTABLE] && is(&word, "mutable")) return emit(scan, BINDING_MUTABLE);

    Word second = next_word(reader);
    if (valid[LABEL] && (second.text[0] ? is(&second, "to") : next_assigns(reader))) return emit(scan, LABEL);
    if (valid[START]) {
        if (is(&word, "start") && !reader->saw_break && is_function_name(&second)) return emit(scan, START);
        if (is(&word, "worker") && valid[WORKER] && is_function_name(&second)) return emit(scan, WORKER);
        if (is(&word, "wait") && is(&second, "for")) return emit(scan, WAIT);
        if (is(&word, "input") && is(&second, "from")) return emit(scan, INPUT);
    }
    return at_head && is_function_name(&word) && scan_item_head(scan, &word, second);
}

static enum Token opening_token(Scan *scan, int32_t c) {
    Reader *reader = scan->reader;
    const bool *valid = scan->valid;
    enum Token plain = c == '(' ? PAREN_OPEN : c == '[' ? BRACKET_OPEN : BRACE_OPEN;
    if (scan->recovering) return plain;
    if (c == '[') {
        bool annotates = valid[ANNOTATION_OPEN] && (!valid[BRACKET_OPEN] || sees_annotated_declaration(reader));
        return annotates ? ANNOTATION_OPEN : plain;
    }
    if (c == '{' && valid[BLOCK_OPEN]) return BLOCK_OPEN;
    if (valid[TUPLE_PATTERN_OPEN]) {
        Opening opening = statement_opening(reader);
        if (opening == PATTERN) return c == '(' ? TUPLE_PATTERN_OPEN : RECORD_PATTERN_OPEN;
        return opening == CLOSURE && c == '(' ? CLOSURE_OPEN : plain;
    }
    return c == '(' && valid[CLOSURE_OPEN] && sees_closure(reader) ? CLOSURE_OPEN : plain;
}

static bool scan_opening(Scan *scan, int32_t c) {
    advance(scan->reader);
    mark_end(scan->reader);
    enum Token token = opening_token(scan, c);
    Kind kind = token == BLOCK_OPEN ? IN_BRACE_BLOCK : c == '(' ? IN_PARENS : c == '[' ? IN_BRACKETS : IN_BRACES;
    return push(scan->scanner, kind) && emit(scan, token);
}

static bool scan_closing(Scan *scan, int32_t c) {
    Scanner *scanner = scan->scanner;
    while (c == '}' && scan->recovering && top(scanner)->kind >= IN_MATCH_HEADER && top(scanner)->kind != IN_BRACES) {
        scanner->depth--;
    }
    Kind kind = (Kind)top(scanner)->kind;
    if (c == ')' ? kind != IN_PARENS : c == ']' ? kind != IN_BRACKETS : kind != IN_BRACES && kind != IN_BRACE_BLOCK) {
        return false;
    }
    advance(scan->reader);
    pop(scanner);
    return emit_text(scan, CLOSE);
}

static bool scan_element_end(Scan *scan, enum Token token) {
    if (!scan->valid[token] || scan->recovering || !take(scan->reader, '>')) return false;
    if (top(scan->scanner)->kind == IN_ELEMENT) pop(scan->scanner);
    return emit_text(scan, token);
}

static bool scan_less_than(Scan *scan) {
    Reader *reader = scan->reader;
    advance(reader);
    mark_end(reader);
    if (scan->valid[TYPE_ARGUMENTS_OPEN]) {
        return skip_angles(reader, false) && next_char(reader) == '(' && emit(scan, TYPE_ARGUMENTS_OPEN);
    }
    bool opens = scan->valid[ELEMENT_OPEN] && (is_letter(peek(reader)) || peek(reader) == '>');
    return opens && push(scan->scanner, IN_ELEMENT) && emit(scan, ELEMENT_OPEN);
}

static bool scan_token(Scan *scan) {
    Reader *reader = scan->reader;
    int32_t c = peek(reader);
    switch (c) {
        case '(': case '[': case '{': return scan_opening(scan, c);
        case ')': case ']': case '}': return scan_closing(scan, c);
        case '"': case '\'': return scan->valid[STRING] && read_string(reader) && emit_text(scan, STRING);
        case '>': return scan_element_end(scan, ELEMENT_CLOSE);
        case '/': return take(reader, '/') && scan_element_end(scan, ELEMENT_SELF_CLOSE);
        case '<': return !scan->recovering && scan_less_than(scan);
        case ':': return !scan->recovering && scan->valid[INDENT] && scan_indent(scan);
        case SUBSTITUTE:
            while (take(reader, SUBSTITUTE)) continue;
            return emit_text(scan, SKIPPED);
        default: return is_letter(c) && !scan->recovering && scan_word(scan);
    }
}

// Entry points

bool tree_sitter_august_external_scanner_scan(void *payload, TSLexer *lexer, const bool *valid) {
    Scanner *scanner = payload;
    bool at_start = scanner->depth == 0;
    if (at_start) push(scanner, IN_FILE);
    Reader reader = {.lexer = lexer, .prefix = load(scanner->prefix), .in_prefix = at_start, .saw_break = at_start};
    Scan scan = {.scanner = scanner, .reader = &reader, .valid = valid, .recovering = valid[MISPLACED]};

    if (scanner->in_gap) return scan_rest_of_gap(&scan);
    mark_end(&reader);
    if (top(scanner)->kind == IN_EMPTY_BLOCK) return emit_dedent(&scan);
    if (!scan.recovering) {
        if (valid[DOUBLE_QUOTED_TEXT]) return scan_quoted_text(&scan, DOUBLE_QUOTED_TEXT, '"');
        if (valid[SINGLE_QUOTED_TEXT]) return scan_quoted_text(&scan, SINGLE_QUOTED_TEXT, '\'');
        if (valid[MARKUP_TEXT]) return scan_markup_child(&scan);
        drop_stale_frames(&scan);
        bool anchors = valid[ANCHOR] || valid[TRY_ANCHOR] || valid[ALWAYS_ANCHOR] || valid[MATCH_ANCHOR];
        if (anchors) return scan_anchor(&scan);
    }

    while (is_space(peek(&reader))) move(&reader, true);
    bool has_comments = skip_trivia(&reader);
    bool closes = at_end(&reader) || is_one_of(peek(&reader), ")]}");
    bool ends_something = closes && ((valid[END] && !scan.recovering) || ruling_block(scanner));
    if (reader.saw_break || has_comments || ends_something) return scan_gap(&scan, has_comments);
    return scan_token(&scan);
}

unsigned tree_sitter_august_external_scanner_serialize(void *payload, char *buffer) {
    const Scanner *scanner = payload;
    size_t size = offsetof(Scanner, frames) + scanner->depth * sizeof(Frame);
    memcpy(buffer, scanner, size);
    return (unsigned)size;
}

void tree_sitter_august_external_scanner_deserialize(void *payload, const char *buffer, unsigned length) {
    if (length > 0) memcpy(payload, buffer, length);
    else memset(payload, 0, offsetof(Scanner, frames));
}

void *tree_sitter_august_external_scanner_create(void) { return ts_calloc(1, sizeof(Scanner)); }

void tree_sitter_august_external_scanner_destroy(void *payload) { ts_free(payload); }
