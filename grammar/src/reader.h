// Reading characters, words, comments and strings. Every loop here stops at the end of the input.

#ifndef AUGUST_READER_H_
#define AUGUST_READER_H_

#include "tree_sitter/parser.h"

#include <stddef.h>
#include <string.h>

// The spaces and tabs that begin a line: their number, and a bit for each kind that occurs.
typedef uint16_t Prefix;
enum { WIDTH = 0x3fff, SPACES = 0x4000, TABS = 0x8000, MIXED = SPACES | TABS };

enum { SUBSTITUTE = 0x1a };

// Longer than every keyword, so a word that was cut short equals none.
typedef struct {
    char text[16];
} Word;

typedef struct {
    TSLexer *lexer;
    Prefix prefix;  // of the line being read
    bool in_prefix; // nothing but spaces and tabs has been read on this line
    bool saw_break;
    bool saw_slash; // `skip_trivia` took a `/` that began no comment
} Reader;

static inline int32_t peek(const Reader *reader) { return reader->saw_slash ? '/' : reader->lexer->lookahead; }

static inline bool at_end(const Reader *reader) { return peek(reader) == 0 && reader->lexer->eof(reader->lexer); }

static inline void mark_end(Reader *reader) { reader->lexer->mark_end(reader->lexer); }

static inline void move(Reader *reader, bool skip) {
    if (reader->saw_slash) {
        reader->saw_slash = false;
        return;
    }
    int32_t c = peek(reader);
    if (c == '\n') {
        reader->prefix = 0;
        reader->in_prefix = reader->saw_break = true;
    } else if (reader->in_prefix && (c == ' ' || c == '\t')) {
        reader->prefix |= c == ' ' ? SPACES : TABS;
        if ((reader->prefix & WIDTH) < WIDTH) reader->prefix++;
    } else {
        reader->in_prefix = false;
    }
    reader->lexer->advance(reader->lexer, skip);
}

static inline void advance(Reader *reader) { move(reader, false); }

static inline bool take(Reader *reader, int32_t c) {
    if (peek(reader) != c) return false;
    advance(reader);
    return true;
}

// A loop rather than `strchr`, since the compiler turns it into a few comparisons.
static inline bool is_one_of(int32_t c, const char *choices) {
    while (*choices && *choices != c) choices++;
    return *choices != 0;
}

static inline bool is_space(int32_t c) {
    if (c < 128) return c == ' ' || (c >= '\t' && c <= '\r');
    return c == 0xa0 || c == 0x1680 || (c >= 0x2000 && c <= 0x200a) || c == 0x2028 || c == 0x2029 || c == 0x202f ||
           c == 0x205f || c == 0x3000 || c == 0xfeff;
}

static inline bool is_letter(int32_t c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_'; }

static inline bool is_digit(int32_t c) { return c >= '0' && c <= '9'; }

// Empty if no word begins here.
static inline Word read_word(Reader *reader) {
    Word word = {{0}};
    if (!is_letter(peek(reader))) return word;
    for (size_t length = 0; is_letter(peek(reader)) || is_digit(peek(reader)); advance(reader)) {
        if (length + 1 < sizeof word.text) word.text[length++] = (char)peek(reader);
    }
    return word;
}

static inline bool is(const Word *word, const char *text) {
    return word->text[0] == text[0] && strcmp(word->text, text) == 0;
}

static inline bool is_listed(const Word *word, const char *const *list) {
    while (*list && !is(word, *list)) list++;
    return *list != NULL;
}

#define IS_ANY(word, ...) is_listed(word, (const char *const[]){__VA_ARGS__, NULL})

static bool is_name(const Word *word) {
    static const char *const reserved[] = {
        "always", "and",     "as",       "bind",        "borrow",      "break",     "C",         "capability",
        "catch",  "changes", "class",    "composition", "continue",    "else",      "endpoint",  "everything",
        "export", "extends", "extern",   "false",       "fixture",     "folder",    "for",       "freeze",
        "fresh",  "from",    "function", "handle",      "if",          "immutable", "implement", "implements",
        "import", "in",      "include",  "initialize",  "interceptor", "interface", "it",        "lock",
        "match",  "missing", "mutable",  "not",         "null",        "optional",  "or",        "otherwise",
        "out",    "own",     "pass",     "pure",        "record",      "resolve",   "return",    "returns",
        "scope",  "scoped",  "serve",    "shared",      "some",        "start",     "streams",   "test",
        "throw",  "throws",  "to",       "true",        "try",         "unless",    "unsafe",    "uses",
        "wait",   "when",    "while",    "with",        "yield",       NULL,
    };
    return word->text[0] && !is_listed(word, reserved);
}

static inline bool is_function_name(const Word *word) { return is_name(word) || IS_ANY(word, "start", "wait"); }

// False if no comment begins here. One that is never closed runs to the end of the input and clears `*closed`.
static bool read_comment(Reader *reader, bool *closed) {
    if (reader->saw_slash) return false;
    if (take(reader, '/')) {
        if (take(reader, '*')) {
            while (!at_end(reader)) {
                if (!take(reader, '*'))
                    advance(reader);
                else if (take(reader, '/'))
                    return true;
            }
            *closed = false;
            return true;
        }
        reader->saw_slash = peek(reader) != '/';
        if (reader->saw_slash) return false;
    } else if (peek(reader) != '#') {
        return false;
    }
    while (peek(reader) != '\n' && !at_end(reader)) advance(reader);
    return true;
}

// Moves to the next token, and tells whether a comment lay on the way.
static inline bool skip_trivia(Reader *reader) {
    for (bool any = false, closed = true;; any = true) {
        while (is_space(peek(reader))) advance(reader);
        if ((peek(reader) != '/' && peek(reader) != '#') || !read_comment(reader, &closed)) return any;
    }
}

// From the opening quote. False if the string is never closed.
static bool read_string(Reader *reader) {
    int32_t quote = peek(reader);
    advance(reader);
    while (!at_end(reader)) {
        if (take(reader, quote)) return true;
        take(reader, '\\');
        if (!at_end(reader)) advance(reader);
    }
    return false;
}

#endif
