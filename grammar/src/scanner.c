// The external scanner: layout, text, and the tokens whose kind depends on what follows them.

#include "layout.h"
#include "lookahead.h"
#include "state.h"
#include "tree_sitter/alloc.h"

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
    case '(':
    case '[':
    case '{':
        return scan_opening(scan, c);
    case ')':
    case ']':
    case '}':
        return scan_closing(scan, c);
    case '"':
    case '\'':
        return scan->valid[STRING] && read_string(reader) && emit_text(scan, STRING);
    case '>':
        return scan_element_end(scan, ELEMENT_CLOSE);
    case '/':
        return take(reader, '/') && scan_element_end(scan, ELEMENT_SELF_CLOSE);
    case '<':
        return !scan->recovering && scan_less_than(scan);
    case ':':
        return !scan->recovering && scan->valid[INDENT] && scan_indent(scan);
    case SUBSTITUTE:
        while (take(reader, SUBSTITUTE)) continue;
        return emit_text(scan, SKIPPED);
    default:
        return is_letter(c) && !scan->recovering && scan_word(scan);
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
    if (length > 0)
        memcpy(payload, buffer, length);
    else
        memset(payload, 0, offsetof(Scanner, frames));
}

void *tree_sitter_august_external_scanner_create(void) { return ts_calloc(1, sizeof(Scanner)); }

void tree_sitter_august_external_scanner_destroy(void *payload) { ts_free(payload); }
