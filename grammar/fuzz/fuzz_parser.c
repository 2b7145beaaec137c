// A libFuzzer target. It parses the input, then parses it again as an edit of a text that lacks its middle.

#include <stdlib.h>
#include <string.h>
#include <tree_sitter/api.h>

const TSLanguage *tree_sitter_august(void);

static TSPoint point_at(const char *text, uint32_t offset) {
    TSPoint point = {0, 0};
    for (uint32_t index = 0; index < offset; index++) {
        point = text[index] == '\n' ? (TSPoint){point.row + 1, 0} : (TSPoint){point.row, point.column + 1};
    }
    return point;
}

static bool same_shape(TSNode left, TSNode right) {
    uint32_t count = ts_node_child_count(left);
    if (ts_node_symbol(left) != ts_node_symbol(right) || count != ts_node_child_count(right)) return false;
    for (uint32_t index = 0; index < count; index++) {
        TSNode a = ts_node_child(left, index), b = ts_node_child(right, index);
        if (ts_node_start_byte(a) != ts_node_start_byte(b) || ts_node_end_byte(a) != ts_node_end_byte(b)) return false;
        if (!same_shape(a, b)) return false;
    }
    return true;
}

static TSTree *parse_as_edit(TSParser *parser, const char *text, uint32_t size) {
    uint32_t start = size / 2, gap = size ? (uint8_t)text[0] % 8 + 1 : 0;
    uint32_t end = start + gap < size ? start + gap : size;
    char *before = malloc(size + 1);
    memcpy(before, text, start);
    memcpy(before + start, text + end, size - end);
    TSTree *old = ts_parser_parse_string(parser, NULL, before, size - (end - start));
    TSPoint point = point_at(text, start);
    ts_tree_edit(old, &(TSInputEdit){start, start, end, point, point, point_at(text, end)});
    TSTree *tree = ts_parser_parse_string(parser, old, text, size);
    ts_tree_delete(old);
    free(before);
    return tree;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    TSParser *parser = ts_parser_new();
    if (!ts_parser_set_language(parser, tree_sitter_august())) abort();
    TSTree *fresh = ts_parser_parse_string(parser, NULL, (const char *)data, (uint32_t)size);
    TSTree *edited = parse_as_edit(parser, (const char *)data, (uint32_t)size);

    // Recovery may differ between the two, but a tree without errors must be the fresh one.
    TSNode left = ts_tree_root_node(fresh), right = ts_tree_root_node(edited);
    if (!ts_node_has_error(right) && (ts_node_has_error(left) || !same_shape(left, right))) abort();

    ts_tree_delete(edited);
    ts_tree_delete(fresh);
    ts_parser_delete(parser);
    return 0;
}
