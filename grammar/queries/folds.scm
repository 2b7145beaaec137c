[
  (block)
  (class_body)
  (composition_body)
  (match_body)
  (suite_body)
  (group_body)
  (parameters)
  (arguments)
  (list)
  (set)
  (map)
  (comprehension)
  (element)
  (comment)
] @fold

(import_declaration)+ @fold
