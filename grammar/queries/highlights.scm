; Later patterns win. Capture names follow neovim's conventions.

(identifier) @variable

((identifier) @variable.builtin
  (#eq? @variable.builtin "self"))

; Types

(type_identifier) @type

((type_identifier) @type.builtin
  (#any-of? @type.builtin "int" "float" "bool" "string" "void" "c_int"))

; Members, parameters and labels

(member_expression name: (identifier) @variable.member)
(field_declaration name: (identifier) @variable.member)
(field_pattern name: (identifier) @variable.member)
(storage name: (identifier) @variable.member)
(parameter name: (identifier) @variable.parameter)
(labeled_argument label: (identifier) @variable.parameter)

; Functions

(function_declaration name: (identifier) @function)
(fixture_declaration name: (identifier) @function)
(endpoint_declaration name: (identifier) @function)
(extern_declaration name: (identifier) @function)
(forward_declaration (identifier) @function)
(serve_statement endpoint: (identifier) @function)
(class_body (function_declaration name: (identifier) @function.method))

(call_expression callee: (identifier) @function.call)
(call_expression callee: (member_expression name: (identifier) @function.method.call))

((call_expression callee: (identifier) @constructor)
  (#match? @constructor "^[A-Z]"))

(annotation name: (type_identifier) @attribute)

; Modules and tests

(import_path (identifier) @module)
(export_declaration source: (identifier) @module)
(test_group title: (identifier) @label)
(test_case title: (identifier) @label)
(http_method) @constant

; Literals

(number) @number
(string) @string
(string_text) @string
(interpolated_string ["$\"" "$'" "\"" "'"] @string)
[(true) (false)] @boolean
(null) @constant.builtin

(comment) @comment

((comment) @comment.documentation
  (#match? @comment.documentation "^/[*][*][^/]"))

; Keywords

[
  "as" "borrow" "C" "changes" "endpoint" "extends" "extern" "fixture" "form" "forward" "freeze" "from" "handle"
  "implement" "implements" "include" "initialize" "input" "it" "lock" "on" "port" "resolve" "returns" "serve" "some"
  "status" "streams" "test" "to" "unsafe" "uses" "with"
  (pass_statement)
] @keyword

(wire_source ["path" "query" "header" "body" "cookie" "form" "request"] @keyword)

["import" "export" "internal" "everything" "folder"] @keyword.import
(import_declaration "from" @keyword.import)
(export_declaration "from" @keyword.import)

["record" "error" "choice" "interface" "capability" "interceptor" "composition" "resource"] @keyword.type
["optional" "immutable" (modifier)] @keyword.modifier
["if" "else" "match" "when"] @keyword.conditional
["for" "in" "while" (break_statement) (continue_statement)] @keyword.repeat
["return" "yield"] @keyword.return
["try" "catch" "always" "throw" "unless"] @keyword.exception
["and" "or" "not" "otherwise"] @keyword.operator
["scope" "start" "wait"] @keyword.coroutine
(wait_expression "for" @keyword.coroutine)

; Operators and punctuation

["=" "=>" "==" "!=" "<" "<=" ">" ">=" "+" "-" "*" "/" "%"] @operator
["," ";" ":" "."] @punctuation.delimiter
["(" ")" "[" "]" "{" "}"] @punctuation.bracket
(type_arguments ["<" ">"] @punctuation.bracket)
(type_parameters ["<" ">"] @punctuation.bracket)
(hole ["{" "}"] @punctuation.special)

; Markup

(tag_name) @tag
(attribute_name) @tag.attribute
(opening_tag ["<" ">"] @tag.delimiter)
(closing_tag ["</" ">"] @tag.delimiter)
(self_closing_tag ["<" "/>"] @tag.delimiter)
