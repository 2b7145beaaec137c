// Guesses at what lies ahead, for the places where the compiler tries one reading and backs up.
// The lexer cannot go back, so each guess reads on from where the last one stopped. They need to be right
// about valid code only: the parser still judges every token.

#ifndef AUGUST_LOOKAHEAD_H_
#define AUGUST_LOOKAHEAD_H_

#include "reader.h"

// Bounds on repeated reading, so that no input makes scanning quadratic.
enum { MAX_LOOKAHEAD_DEPTH = 200, MAX_ANNOTATIONS = 64 };

static inline int32_t next_char(Reader *reader) {
    skip_trivia(reader);
    return peek(reader);
}

static inline bool next_is(Reader *reader, int32_t c) { return next_char(reader) == c && take(reader, c); }

static inline Word next_word(Reader *reader) {
    skip_trivia(reader);
    return read_word(reader);
}

// Whether `=` or `to` comes next.
static bool next_assigns(Reader *reader) {
    if (next_is(reader, '=')) return peek(reader) != '=' && peek(reader) != '>';
    Word word = read_word(reader);
    return is(&word, "to");
}

// Past the `>` that matches a `<` just read. Only types may lie between, or type parameters if `declaring`.
static bool skip_angles(Reader *reader, bool declaring) {
    bool after_name = false;
    for (int depth = 1; depth > 0;) {
        Word word = next_word(reader);
        if (word.text[0]) {
            bool named = is_name(&word);
            if (!declaring && (after_name || !(named || IS_ANY(&word, "optional", "immutable")))) return false;
            after_name = named;
        } else if (!after_name) {
            return false;
        } else if (take(reader, '>')) {
            depth--;
        } else if (take(reader, '<')) {
            if (++depth > MAX_LOOKAHEAD_DEPTH) return false;
            after_name = false;
        } else if (take(reader, ',')) {
            after_name = false;
        } else {
            return false;
        }
    }
    return true;
}

// Past the bracket that closes one just read.
static bool skip_brackets(Reader *reader) {
    for (int depth = 1; depth > 0;) {
        int32_t c = next_char(reader);
        if (at_end(reader) || depth > MAX_LOOKAHEAD_DEPTH) return false;
        if (c == '"' || c == '\'') {
            if (!read_string(reader)) return false;
            continue;
        }
        depth += (c == '(' || c == '[' || c == '{') - (c == ')' || c == ']' || c == '}');
        advance(reader);
    }
    return true;
}

typedef enum { NO, MAYBE, YES } Answer;

// After `(`: a type and a label. `a < b, c > d` may be two comparisons, unless `a` is capitalised like a type.
static Answer sees_parameter(Reader *reader) {
    Word word = next_word(reader);
    if (IS_ANY(&word, "resolve", "mutable", "own", "borrow", "optional", "immutable")) {
        return next_assigns(reader) ? NO : YES;
    }
    bool generic = next_is(reader, '<');
    if (!is_name(&word) || (generic && !skip_angles(reader, false)) || !next_word(reader).text[0]) return NO;
    if (next_char(reader) != ',' && peek(reader) != ')' && !next_assigns(reader)) return NO;
    return generic && word.text[0] > 'Z' ? MAYBE : YES;
}

// After `(`.
static bool sees_closure(Reader *reader) {
    bool closed = next_is(reader, ')') || (sees_parameter(reader) != NO && skip_brackets(reader));
    return closed && next_is(reader, '=') && peek(reader) == '>';
}

typedef enum { NO_HEADER, FUNCTION_HEADER, CLASS_HEADER } Header;

// After the word that follows a name and its parameters.
static Header header_by_clause(Reader *reader, Word word) {
    if (is(&word, "implements")) return CLASS_HEADER;
    if (!is(&word, "unless")) return IS_ANY(&word, "returns", "uses", "changes") ? FUNCTION_HEADER : NO_HEADER;
    for (;;) {
        do word = next_word(reader);
        while (IS_ANY(&word, "optional", "immutable"));
        if (!is_name(&word) || (next_is(reader, '<') && !skip_angles(reader, false))) return FUNCTION_HEADER;
        if (next_is(reader, ',')) continue;
        word = read_word(reader);
        if (!is(&word, "and")) return is(&word, "implements") ? CLASS_HEADER : FUNCTION_HEADER;
    }
}

// After a name and `(`. A bare `tick()` is taken for a call.
static Header header_by_parameters(Reader *reader) {
    bool empty = next_is(reader, ')');
    Answer parameters = empty ? MAYBE : sees_parameter(reader);
    if (parameters == NO) return NO_HEADER;
    if (!empty && !skip_brackets(reader)) return FUNCTION_HEADER;
    reader->saw_break = false;
    int32_t c = next_char(reader);
    if (c == '{' || c == ':' || (c == SUBSTITUTE && !reader->saw_break)) return FUNCTION_HEADER;
    Header header = header_by_clause(reader, read_word(reader));
    return header == NO_HEADER && parameters == YES ? FUNCTION_HEADER : header;
}

// After `[` at the top level: annotations and a declaration, rather than a list.
static bool sees_annotated_declaration(Reader *reader) {
    int count = 0;
    do {
        if (++count > MAX_ANNOTATIONS) return true;
        Word name = next_word(reader);
        if (!is_name(&name) || (next_is(reader, '<') && !skip_angles(reader, false))) return false;
        if ((next_is(reader, '(') && !skip_brackets(reader)) || !next_is(reader, ']')) return false;
    } while (next_is(reader, '['));
    Word word = read_word(reader);
    if (IS_ANY(&word, "extern", "endpoint")) return true;
    if (!is_function_name(&word) || (next_is(reader, '<') && !skip_angles(reader, true))) return false;
    if (next_is(reader, '(')) return header_by_parameters(reader) != NO_HEADER;
    return header_by_clause(reader, read_word(reader)) == CLASS_HEADER;
}

// After the first word of a line: a declaration, which cannot be the rest of a statement or of a list in brackets.
static bool sees_new_declaration(Reader *reader, const Word *word, bool may_be_function) {
    if (IS_ANY(word, "extern", "import", "export", "record", "interface", "capability", "interceptor", "test")) {
        reader->saw_break = false;
        Word second = next_word(reader);
        return !reader->saw_break && (is_name(&second) || IS_ANY(&second, "C", "everything", "folder"));
    }
    if (!may_be_function || !is_name(word) || !take(reader, '(')) return false;
    if (!next_is(reader, ')')) return sees_parameter(reader) == YES;
    return header_by_clause(reader, next_word(reader)) != NO_HEADER;
}

typedef enum { OPERAND, PATTERN, CLOSURE } Opening;

// After the `(` or `{` that begins a statement. A closure there could only be thrown away, so it is
// recognised by its `=>` alone.
static Opening statement_opening(Reader *reader) {
    bool only_names = true;
    for (int depth = 1; depth > 0;) {
        Word word = next_word(reader);
        if (word.text[0]) continue;
        if (!is_one_of(peek(reader), "(){},:") || depth > MAX_LOOKAHEAD_DEPTH) {
            only_names = false;
            if (depth > 1 || !skip_brackets(reader)) return OPERAND;
            break;
        }
        depth += is_one_of(peek(reader), "({") - is_one_of(peek(reader), ")}");
        advance(reader);
    }
    if (next_char(reader) != '=') return only_names && next_assigns(reader) ? PATTERN : OPERAND;
    advance(reader);
    return peek(reader) == '>' ? CLOSURE : only_names && peek(reader) != '=' ? PATTERN : OPERAND;
}

#endif
