/**
 * @file August grammar for tree-sitter
 * @license MIT
 *
 * The grammar has no conflicts. Where the August compiler tries one reading and backs up, the scanner looks
 * ahead instead and gives the first token a kind of its own, such as `_function_name` or `_closure_open`.
 */

/// <reference types="tree-sitter-cli/dsl" />

const PREC = {
  closure: 1, otherwise: 2, or: 3, and: 4, not: 5, equality: 6, order: 7, sum: 8, product: 9, prefix: 10, postfix: 11,
};

// `start` and `wait` are left out, since they may name a function or a variable.
const RESERVED = `
  always and as bind borrow break C capability catch changes class composition continue else endpoint everything
  export extends extern false fixture folder for freeze fresh from function handle if immutable implement implements
  import in include initialize interceptor interface it lock match missing mutable not null optional or otherwise out
  own pass pure record resolve return returns scope scoped serve shared some streams test throw throws to true try
  unless unsafe uses when while with yield`.trim().split(/\s+/);

const sep = (rule, separator) => seq(rule, repeat(seq(separator, rule)));
const commas = rule => optional(seq(sep(rule, ','), optional(',')));
const is = choice('=', 'to');

const parens = ($, ...rules) => seq('(', ...rules, alias($._close, ')'));
const brackets = ($, ...rules) => seq('[', ...rules, alias($._close, ']'));
const braces = ($, ...rules) => seq('{', ...rules, alias($._close, '}'));
const listAnd = $ => alias($._list_and, 'and');
const andOrComma = $ => choice(listAnd($), ',');
const typeName = $ => alias($.identifier, $.type_identifier);
const modifier = ($, ...words) => alias(words.length > 1 ? choice(...words) : words[0], $.modifier);
const ended = ($, rule) => seq(rule, choice(';', $._end));

/** A block of items in either style. */
const body = ($, item) => choice(
  seq(alias($._block_open, '{'), repeat(item), alias($._close, '}')),
  seq(alias($._indent, ':'), repeat1(item), $._dedent),
  $.skipped,
);

const functionHeader = $ => seq(
  optional($._annotations),
  field('name', alias($._function_name, $.identifier)),
  $.signature,
);

const endpointHeader = $ => seq(
  optional($._annotations),
  $._route,
  optional($._annotations),
  field('name', alias($._function_name, $.identifier)),
  alias($._endpoint_signature, $.signature),
);

const recordHeader = $ => seq(
  'record', $._anchor,
  field('name', typeName($)),
  optional($.type_parameters),
  alias($._header_fields, $.parameters),
  optional($.unless_clause),
);

module.exports = grammar({
  name: 'august',

  word: $ => $.identifier,

  reserved: { global: _ => RESERVED },

  extras: $ => [/[ \t\n\r\v\f\u00a0\u1680\u2000-\u200a\u2028\u2029\u202f\u205f\u3000\ufeff]/, $.comment, $._gap],

  // Each hidden rule costs a step of the parser and a node, so the commonest are written out where they are used.
  inline: $ => [$._item, $._statement, $._branch, $._type, $._plain_type, $._typed_label, $._argument],

  // In the order of `enum Token` in src/state.h, which describes them.
  externals: $ => [
    $._gap, $._end, $._indent, $._dedent, $._anchor, $._try_anchor, $._always_anchor, $._match_anchor,
    '(', '[', '{', $._close, $._block_open, $._closure_open, $._annotation_open, $._tuple_pattern_open,
    $._record_pattern_open, $._type_arguments_open, $._element_open, $._element_close, $._element_self_close,
    $._word, $._label, $._function_name, $._class_name, $._declared_type, $._list_and, $._binding_mutable,
    $._start, $._worker, $._wait, $._input, $._error, $._choice, $._internal, $._forward,
    $.comment, $.string, $._double_quoted_text, $._single_quoted_text, $.markup_text, $.skipped, $._misplaced,
    $._restart, $._never, '.', '<',
  ],

  rules: {
    source_file: $ => repeat(choice($._item, $._restart)),

    _item: $ => choice(
      ended($, choice(
        $.import_declaration,
        $.export_declaration,
        $.binding,
        $.include,
        $.resource_declaration,
        $.extern_declaration,
        $.error_declaration,
        $.choice_declaration,
        alias($._bare_fixture, $.fixture_declaration),
        alias($._bare_endpoint, $.endpoint_declaration),
        alias($._bare_record, $.record_declaration),
      )),
      seq($.forward_declaration, $._end),
      $._function,
      $.fixture_declaration,
      $.endpoint_declaration,
      $.class_declaration,
      $.record_declaration,
      $.interface_declaration,
      $.interceptor_declaration,
      $.composition_declaration,
      $.test_suite,
      $._statement,
      $._former_keyword,
    ),

    // Matches nothing: tree-sitter reserves only words that some rule mentions.
    _former_keyword: $ => seq($._never, choice('bind', 'class', 'function', 'missing', 'throws')),

    // Modules and bindings

    import_declaration: $ => seq(
      'import',
      choice('everything', sep(field('name', $.identifier), listAnd($))),
      'from',
      field('source', $.import_path),
    ),
    import_path: $ => seq(choice($.identifier, $.string), repeat(seq('.', $.identifier))),

    export_declaration: $ => choice(
      seq(
        choice('export', alias($._internal, 'internal')),
        field('name', $.identifier), 'from', field('source', $.identifier),
      ),
      seq('export', 'folder', field('name', $.identifier)),
    ),

    binding: $ => seq(
      'implement', field('key', $._plain_type), 'with', field('implementation', $._type),
      optional(modifier($, 'shared', 'fresh', 'scoped')),
      optional(alias($._binding_mutable, $.modifier)),
    ),
    include: $ => seq('include', field('name', $.identifier)),

    composition_declaration: $ => seq(
      'composition', $._anchor, field('name', typeName($)), field('body', $.composition_body),
    ),
    composition_body: $ => body($, choice(ended($, $.binding), $.skipped)),

    // Functions

    _function: $ => choice($.function_declaration, ended($, alias($._bare_function, $.function_declaration))),
    function_declaration: $ => seq(functionHeader($), field('body', $.block)),
    _bare_function: $ => functionHeader($),

    fixture_declaration: $ => seq('fixture', functionHeader($), field('body', $.block)),
    _bare_fixture: $ => seq('fixture', functionHeader($)),

    forward_declaration: $ => seq(
      alias($._forward, 'forward'), field('name', $.identifier), 'to', field('target', $.identifier),
    ),

    resource_declaration: $ => seq('extern', 'C', 'resource', field('name', typeName($))),
    extern_declaration: $ => seq(
      optional($._annotations),
      'extern', 'C',
      optional(seq(modifier($, 'value'), optional(modifier($, 'pure')))),
      optional($._annotations),
      field('name', $.identifier),
      $.signature,
    ),

    signature: $ => seq(
      optional($.type_parameters),
      $.parameters,
      repeat(choice($.returns_clause, $.unless_clause, $.uses_clause, $.changes_clause)),
    ),
    parameters: $ => parens($, commas($.parameter)),
    parameter: $ => seq(optional(modifier($, 'resolve')), $._typed_label, optional($._default)),
    _typed_label: $ => seq(
      optional(modifier($, 'own', 'borrow')), field('type', $._type), field('name', alias($._word, $.identifier)),
    ),
    _default: $ => seq(is, field('default', $._expression)),

    returns_clause: $ => seq('returns', optional(modifier($, 'own')), field('type', $._type)),
    unless_clause: $ => seq('unless', sep($._type, andOrComma($))),
    uses_clause: $ => seq('uses', sep($.effect, andOrComma($))),
    changes_clause: $ => seq('changes', sep($.effect, andOrComma($))),
    effect: $ => seq(choice($.identifier, alias('C', $.identifier)), repeat(seq('.', $.identifier))),

    _annotations: $ => repeat1($.annotation),
    annotation: $ => seq(
      alias($._annotation_open, '['),
      field('name', typeName($)),
      optional($.type_arguments),
      optional(parens($, commas(alias($._annotation_argument, $.labeled_argument)))),
      alias($._close, ']'),
    ),
    _annotation_argument: $ => seq(
      field('label', $.identifier), is, field('value', choice(alias($._word, $.identifier), $._expression)),
    ),

    // Endpoints

    endpoint_declaration: $ => seq(endpointHeader($), field('body', $.block)),
    _bare_endpoint: $ => endpointHeader($),
    _route: $ => seq('endpoint', field('method', alias($.identifier, $.http_method)), field('path', $.string), 'as'),
    _endpoint_signature: $ => seq(
      optional($.type_parameters),
      alias($._endpoint_parameters, $.parameters),
      repeat(choice(
        $.returns_clause, $.streams_clause, alias($._endpoint_unless, $.unless_clause),
        $.uses_clause, $.changes_clause, $.status_clause,
      )),
    ),
    _endpoint_parameters: $ => parens($, commas(alias($._endpoint_parameter, $.parameter))),
    _endpoint_parameter: $ => seq(
      optional(modifier($, 'resolve')), $._typed_label, optional($.wire_source), optional($._default),
    ),
    wire_source: $ => seq(
      'from', choice('path', 'query', 'header', 'body', 'cookie', 'form', 'request'), optional($.string),
    ),
    streams_clause: $ => seq('streams', optional(modifier($, 'own')), field('type', $._type)),
    _endpoint_unless: $ => seq('unless', sep($._endpoint_error, andOrComma($))),
    _endpoint_error: $ => prec.right(seq($._type, optional($.status_clause))),
    status_clause: $ => seq('with', 'status', $.number),

    // Classes and their kin

    class_declaration: $ => seq(
      optional($._annotations),
      field('name', alias($._class_name, $.type_identifier)),
      optional($.type_parameters),
      optional(alias($._header_fields, $.parameters)),
      optional($.unless_clause),
      $.implements_clause,
      field('body', $.class_body),
    ),
    implements_clause: $ => seq('implements', sep($._type, ',')),
    class_body: $ => body($, choice($._method, $.initializer, ended($, $.field_declaration))),
    _method: $ => choice($._function, ended($, $.pass_statement), $.skipped),
    initializer: $ => seq('initialize', $._anchor, field('body', $.block)),
    field_declaration: $ => seq(
      optional(modifier($, 'mutable')),
      field('type', $._type), field('name', $.identifier), is, field('value', $._expression),
    ),

    _header_fields: $ => parens($, commas(alias($._header_field, $.parameter))),
    _header_field: $ => seq(
      optional(modifier($, 'resolve')),
      optional(modifier($, 'mutable')),
      $._typed_label,
      optional($.storage),
      optional($._default),
    ),
    storage: $ => prec(1, seq('to', field('name', $.identifier))),

    record_declaration: $ => seq(recordHeader($), field('body', alias($._record_body, $.class_body))),
    _bare_record: $ => recordHeader($),
    _record_body: $ => body($, choice($.initializer, ended($, $.pass_statement), $.skipped)),

    error_declaration: $ => seq(
      alias($._error, 'error'),
      field('name', typeName($)),
      optional($.type_parameters),
      alias($._header_fields, $.parameters),
    ),
    choice_declaration: $ => seq(
      alias($._choice, 'choice'), field('name', typeName($)), 'from', sep($._type, listAnd($)),
    ),

    interface_declaration: $ => seq(
      choice('interface', 'capability'), $._anchor,
      field('name', typeName($)),
      optional($.type_parameters),
      optional($.extends_clause),
      field('body', alias($._methods, $.class_body)),
    ),
    extends_clause: $ => seq('extends', sep($._type, ',')),
    interceptor_declaration: $ => seq(
      'interceptor', $._anchor,
      field('name', typeName($)),
      optional($.type_parameters),
      optional(alias($._header_fields, $.parameters)),
      field('body', alias($._methods, $.class_body)),
    ),
    _methods: $ => body($, $._method),

    // Tests

    test_suite: $ => seq(
      'test', $._anchor,
      choice(
        seq(field('subject', $._type), optional(field('variable', $.identifier))),
        seq(modifier($, 'endpoint'), field('subject', $._type), field('variable', $.identifier)),
      ),
      field('body', $.suite_body),
    ),
    suite_body: $ => body($, choice($.test_group, $.skipped)),
    test_group: $ => seq('when', $._anchor, $._title, field('body', $.group_body)),
    group_body: $ => body($, choice(ended($, choice($.binding, $.include)), $._statement, $.test_case)),
    test_case: $ => seq('it', $._anchor, $._title, optional($.test_rows), field('body', $.block)),
    test_rows: $ => seq(
      'for', choice($.identifier, parens($, sep($.identifier, ','))), 'in', field('rows', $._expression),
    ),
    _title: $ => field('title', choice(alias($._word, $.identifier), $.string)),

    // Types

    _type: $ => choice($._plain_type, $.modified_type),
    _plain_type: $ => choice(typeName($), $.generic_type),
    generic_type: $ => seq(typeName($), $.type_arguments),
    modified_type: $ => seq(choice('optional', 'immutable', seq('optional', 'immutable')), $._plain_type),
    type_arguments: $ => seq('<', sep($._type, ','), '>'),
    type_parameters: $ => seq('<', sep($.type_parameter, ','), '>'),
    type_parameter: $ => seq(
      optional(modifier($, 'in', 'out')),
      field('name', typeName($)),
      optional(seq('implements', sep(field('bound', $._type), listAnd($)))),
    ),

    // Statements

    block: $ => body($, $._statement),

    _statement: $ => choice(
      ended($, choice(
        $.pass_statement,
        $.break_statement,
        $.continue_statement,
        $.return_statement,
        $.throw_statement,
        $.yield_statement,
        $.freeze_statement,
        $.resolve_statement,
        $.serve_statement,
        $.wait_statement,
        $.variable_declaration,
        $.destructuring,
        $.assignment,
        $.expression_statement,
      )),
      $.if_statement,
      $.while_statement,
      $.for_statement,
      $.match_statement,
      $.try_statement,
      $.scope_statement,
      $.unsafe_statement,
      $.borrow_statement,
      $.lock_statement,
      $.skipped,
    ),

    pass_statement: _ => 'pass',
    break_statement: _ => 'break',
    continue_statement: _ => 'continue',
    return_statement: $ => seq('return', optional($._expression)),
    throw_statement: $ => seq('throw', $._expression),
    yield_statement: $ => seq('yield', $._expression),
    freeze_statement: $ => seq('freeze', field('value', $._expression), 'as', field('name', $.identifier)),
    resolve_statement: $ => seq('resolve', field('key', $._plain_type), 'to', field('name', $.identifier)),
    serve_statement: $ => seq(
      'serve', sep(field('endpoint', $.identifier), andOrComma($)), 'on', 'port', field('port', $._expression),
    ),
    wait_statement: $ => seq(
      choice(prec(1, seq(field('value', $.wait_expression), 'to')), seq(field('value', $._expression), 'as')),
      sep(field('name', $.identifier), andOrComma($)),
    ),

    variable_declaration: $ => seq(
      choice(
        seq(modifier($, 'own'), field('type', $._type)),
        field('type', choice(
          $.modified_type,
          alias($._declared_type, $.type_identifier),
          alias($._declared_generic_type, $.generic_type),
        )),
      ),
      field('name', $.identifier), is, field('value', $._expression),
    ),
    _declared_generic_type: $ => seq(alias($._declared_type, $.type_identifier), $.type_arguments),

    destructuring: $ => seq(
      field('pattern', choice(
        alias($._leading_tuple_pattern, $.tuple_pattern), alias($._leading_record_pattern, $.record_pattern),
      )),
      is, field('value', $._expression),
    ),
    assignment: $ => seq(field('target', $._expression), is, field('value', $._expression)),
    expression_statement: $ => $._expression,

    if_statement: $ => seq($._branch, repeat($.else_if_clause), optional($.else_clause)),
    else_if_clause: $ => seq('else', $._anchor, $._branch),
    else_clause: $ => seq('else', $._anchor, field('body', $.block)),
    _branch: $ => seq('if', $._anchor, field('condition', $._expression), field('body', $.block)),

    while_statement: $ => seq('while', $._anchor, field('condition', $._expression), field('body', $.block)),
    for_statement: $ => seq(
      'for', $._anchor, field('pattern', $._pattern), 'in', field('source', $._expression), field('body', $.block),
    ),

    match_statement: $ => seq('match', $._anchor, field('subject', $._expression), field('body', $.match_body)),
    match_body: $ => body($, choice($.match_arm, $.skipped)),
    match_arm: $ => seq($.arm_pattern, field('body', $.block)),
    arm_pattern: $ => choice(
      seq('else', $._anchor),
      seq('when', $._anchor, choice(
        $.null,
        seq('some', field('name', $.identifier)),
        seq(field('type', $._plain_type), field('name', $.identifier)),
        $._scalar,
      )),
    ),
    _scalar: $ => choice($.number, $.string, $.true, $.false, seq('-', $._scalar), parens($, $._scalar)),

    try_statement: $ => seq(
      'try', $._try_anchor, field('body', $.block),
      choice(seq(repeat1($.catch_clause), optional($.always_clause)), $.always_clause),
    ),
    catch_clause: $ => seq(
      'catch', $._anchor, field('type', $._type), field('name', $.identifier), field('body', $.block),
    ),
    always_clause: $ => seq('always', $._always_anchor, field('body', $.block)),

    scope_statement: $ => seq('scope', $._anchor, field('body', $.block)),
    unsafe_statement: $ => seq('unsafe', $._anchor, field('body', $.block)),
    borrow_statement: $ => seq('borrow', $._anchor, field('name', $.identifier), field('body', $.block)),
    lock_statement: $ => seq(
      'lock', $._anchor, field('shared', $._expression), 'as', field('name', $.identifier), field('body', $.block),
    ),

    // Patterns. One item in parentheses is a tuple only with its comma.

    _pattern: $ => choice($.identifier, $.tuple_pattern, $.record_pattern),
    tuple_pattern: $ => parens($, commas($._pattern)),
    record_pattern: $ => braces($, commas($.field_pattern)),
    field_pattern: $ => seq(field('name', $.identifier), optional(seq(':', field('pattern', $._pattern)))),
    _leading_tuple_pattern: $ => seq(alias($._tuple_pattern_open, '('), commas($._pattern), alias($._close, ')')),
    _leading_record_pattern: $ => seq(
      alias($._record_pattern_open, '{'), commas($.field_pattern), alias($._close, '}'),
    ),

    // Expressions

    _expression: $ => choice(
      $.identifier,
      $.number,
      $.string,
      $.true,
      $.false,
      $.null,
      $.interpolated_string,
      $.parenthesized_expression,
      $.tuple,
      $.list,
      $.set,
      $.map,
      $.comprehension,
      $.closure,
      $.match_expression,
      $.form_input,
      $.element,
      $.member_expression,
      $.call_expression,
      $.index_expression,
      $.with_expression,
      $.unary_expression,
      $.start_expression,
      $.wait_expression,
      $.binary_expression,
    ),

    binary_expression: $ => choice(...[
      [PREC.otherwise, 'otherwise'],
      [PREC.or, 'or'],
      [PREC.and, 'and'],
      [PREC.equality, choice('==', '!=')],
      [PREC.order, choice('<', '<=', '>', '>=')],
      [PREC.sum, choice('+', '-')],
      [PREC.product, choice('*', '/', '%')],
    ].map(([level, operator]) => prec.left(level, seq(
      field('left', $._expression), field('operator', operator), field('right', $._expression),
    )))),

    unary_expression: $ => choice(
      prec(PREC.not, seq(field('operator', 'not'), field('operand', $._expression))),
      prec(PREC.prefix, seq(field('operator', choice('-', 'handle')), field('operand', $._expression))),
    ),
    start_expression: $ => prec(PREC.prefix, seq(
      alias($._start, 'start'), optional(alias($._worker, $.modifier)), field('call', $._expression),
    )),
    wait_expression: $ => seq(alias($._wait, 'wait'), 'for', $._tasks),
    _tasks: $ => prec.right(PREC.prefix, seq($._expression, optional(seq(listAnd($), $._tasks)))),

    member_expression: $ => prec(PREC.postfix, seq(
      field('receiver', $._expression), '.', field('name', alias($._word, $.identifier)),
    )),
    call_expression: $ => prec(PREC.postfix, seq(
      field('callee', $._expression),
      optional(alias($._call_type_arguments, $.type_arguments)),
      field('arguments', $.arguments),
    )),
    _call_type_arguments: $ => seq(alias($._type_arguments_open, '<'), sep($._type, ','), '>'),
    arguments: $ => parens($, commas($._argument)),
    _argument: $ => choice($.labeled_argument, $._expression),
    labeled_argument: $ => seq(field('label', alias($._label, $.identifier)), is, field('value', $._expression)),
    index_expression: $ => prec(PREC.postfix, seq(
      field('receiver', $._expression), brackets($, field('index', $._expression)),
    )),
    with_expression: $ => prec(PREC.postfix, seq(
      field('record', $._expression), 'with', field('arguments', alias($._replacements, $.arguments)),
    )),
    _replacements: $ => parens($, commas(choice($.identifier, alias($._replacement, $.labeled_argument)))),
    _replacement: $ => seq(field('label', $.identifier), is, field('value', $._expression)),

    parenthesized_expression: $ => parens($, $._expression),
    tuple: $ => parens($, optional($._several)),
    list: $ => brackets($, optional(choice($._expression, $._several))),
    set: $ => braces($, optional(choice($._expression, $._several))),
    _several: $ => seq($._expression, ',', commas($._expression)),
    map: $ => braces($, sep($.map_entry, ','), optional(',')),
    map_entry: $ => seq(field('key', $._expression), ':', field('value', $._expression)),
    comprehension: $ => brackets($,
      field('item', $._expression),
      'for', field('pattern', $._pattern), 'in', field('source', $._expression),
      optional(seq('if', field('condition', $._expression))),
    ),

    closure: $ => prec(PREC.closure, seq(
      alias($._closure_parameters, $.parameters), '=>', field('body', $._expression),
    )),
    _closure_parameters: $ => seq(alias($._closure_open, '('), commas($.parameter), alias($._close, ')')),

    match_expression: $ => seq(
      'match', $._match_anchor,
      field('subject', $._expression),
      field('body', alias($._value_arms, $.match_body)),
    ),
    _value_arms: $ => body($, alias($._value_arm, $.match_arm)),
    _value_arm: $ => seq($.arm_pattern, field('body', alias($._value_block, $.block))),
    _value_block: $ => choice(
      seq(alias($._block_open, '{'), $._arm_value, alias($._close, '}')),
      seq(alias($._indent, ':'), $._arm_value, $._dedent),
    ),
    _arm_value: $ => ended($, $._expression),

    form_input: $ => seq(alias($._input, 'input'), 'from', 'form'),

    interpolated_string: $ => choice(
      seq('$"', repeat(choice(alias($._double_quoted_text, $.string_text), $.hole)), '"'),
      seq('$\'', repeat(choice(alias($._single_quoted_text, $.string_text), $.hole)), '\''),
    ),
    hole: $ => braces($, $._expression),

    // Markup

    element: $ => choice(
      $.self_closing_tag,
      seq($.opening_tag, repeat(choice($.element, $.hole, $.markup_text)), $.closing_tag),
    ),
    self_closing_tag: $ => seq(alias($._element_open, '<'), $._tag_content, alias($._element_self_close, '/>')),
    opening_tag: $ => seq(alias($._element_open, '<'), optional($._tag_content), '>'),
    closing_tag: $ => seq('</', optional(field('name', $.tag_name)), alias($._element_close, '>')),
    _tag_content: $ => seq(field('name', $.tag_name), repeat($.attribute)),
    attribute: $ => seq(
      field('name', alias($.tag_name, $.attribute_name)),
      optional(seq('=', field('value', choice($.string, $.hole)))),
    ),

    // Tokens

    true: _ => 'true',
    false: _ => 'false',
    null: _ => 'null',
    number: _ => /[0-9]+(\.[0-9]+)?/,
    identifier: _ => /[A-Za-z_][A-Za-z0-9_]*/,
    tag_name: _ => /[A-Za-z_][A-Za-z0-9_:\-]*/,
  },
});
