// Line breaks and colon blocks. Tokens that end a statement or a block have no width and stand directly after the
// previous token, so trailing comments and blank lines belong to no statement.

#ifndef AUGUST_LAYOUT_H_
#define AUGUST_LAYOUT_H_

#include "lookahead.h"
#include "state.h"

static bool scan_anchor(Scan *scan) {
    Scanner *scanner = scan->scanner;
    const bool *valid = scan->valid;
    // Where both are valid, `match` begins a statement.
    enum Token token = valid[ANCHOR]          ? ANCHOR
                       : valid[TRY_ANCHOR]    ? TRY_ANCHOR
                       : valid[ALWAYS_ANCHOR] ? ALWAYS_ANCHOR
                                              : MATCH_ANCHOR;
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

// After reusing a statement from an earlier tree, the parser scans its END again with only the terminators valid.
// So a token that ends a statement in any state must also end it there, or an edit would join the two lines.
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
        if (is(&word, "with") && !after_operand) {
            Word second = next_word(reader);
            return is(&second, "status") ? CONTINUATION : NEW_ITEM;
        }
        if (IS_ANY(&word, "and", "or", "otherwise", "with")) return after_operand ? OPERATOR : NEW_ITEM;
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
    if (c == '.') return valid[DOT] ? CONTINUATION : NEW_ITEM;
    if (c == '<') return valid[LESS_THAN] ? CONTINUATION : NEW_ITEM;
    return is_one_of(c, ",:;") ? CONTINUATION : NEW_ITEM;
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

#endif
