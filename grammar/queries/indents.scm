; For nvim-treesitter's indentation module.

[
  (block)
  (class_body)
  (composition_body)
  (match_body)
  (suite_body)
  (group_body)
  (parameters)
  (arguments)
  (parenthesized_expression)
  (tuple)
  (list)
  (set)
  (map)
  (comprehension)
  (tuple_pattern)
  (record_pattern)
  (element)
] @indent.begin

; A header whose body is still to be typed.
((ERROR [":" "{" "(" "["] .) @indent.begin
  (#set! indent.immediate 1))

[")" "]" "}" (closing_tag)] @indent.branch @indent.end

[(comment) (string) (string_text)] @indent.auto
