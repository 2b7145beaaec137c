"""Types the variables of loops, patterns and `match` arms, and checks that a `match` covers each case once."""

from collections.abc import Iterator, Sequence

from aug_lsp.semantics.names.scopes import names_in
from aug_lsp.semantics.names.symbols import BUILTIN_ERRORS, Form
from aug_lsp.semantics.types.infer import access
from aug_lsp.semantics.types.infer.state import Typing
from aug_lsp.semantics.types.types import FAULTY, UNTYPED, Type, all_of, applied, same_type
from aug_lsp.syntax import nodes

Arm = nodes.Arm | nodes.ValueArm


def item_type(typing: Typing, node: nodes.Node, source: Type) -> Type:
    """What a loop over `source` yields."""
    match source.builtin:
        case "List" | "Set":
            return source.argument(0)
        case "Map":
            return applied("Tuple", [source.argument(0), source.argument(1)])
        case "Tuple":
            first = source.argument(0)
            uniform = all_of(same_type(first, other) for other in source.arguments)
            return typing.fault("mixed-tuple", node, source) if uniform is False else first
    return typing.fault("not-iterable", node, source) if source.is_known else source


def bind(typing: Typing, pattern: nodes.Pattern, type_: Type) -> None:
    if isinstance(pattern, nodes.Name):
        typing.declare(pattern, type_)
        return
    typing.body.types[pattern] = type_
    if not type_.is_known:
        _bind_all(typing, pattern, type_)
    elif isinstance(pattern, nodes.TuplePattern):
        if type_.builtin != "Tuple" or len(type_.arguments) != len(pattern.items):
            _bind_all(typing, pattern, typing.fault("tuple-pattern", pattern, type_))
            return
        for item, part in zip(pattern.items, type_.arguments, strict=True):
            bind(typing, item, part)
    elif type_.form is Form.RECORD:
        _bind_fields(typing, pattern, type_)
    else:
        _bind_all(typing, pattern, typing.fault("record-pattern", pattern, type_))
        return
    if type_.optional:
        typing.fault("optional", pattern, type_, words=["take it apart"])


def _bind_all(typing: Typing, pattern: nodes.Pattern, type_: Type) -> None:
    for name in names_in(pattern):
        typing.declare(name, type_)


def _bind_fields(typing: Typing, pattern: nodes.RecordPattern, record: Type) -> None:
    seen: dict[str, nodes.Name] = {}
    for part in pattern.fields:
        first = seen.setdefault(part.name.text, part.name)
        # Without a pattern of its own, a repeated field is already a redeclared variable.
        if first is not part.name and part.pattern is not None:
            typing.fault("repeated-field", part.name, related=first)
        field = typing.lookup.field(record, part.name.text)
        if field is None:
            bind(typing, part.pattern or part.name, access.missing(typing, part.name, record, "no-member"))
        else:
            access.check_visible(typing, part.name, record, field.key)
            bind(typing, part.pattern or part.name, field.type)


def arms(typing: Typing, node: nodes.Match | nodes.MatchExpression) -> Iterator[Arm]:
    """Checks a `match`, and yields each arm once its variable is declared and its subject narrowed."""
    subject = typing.infer(node.subject)
    choice = next((bound for bound in subject.bounds or () if bound.form is Form.CHOICE), None)
    if choice is not None:
        subject = choice.with_optional(subject.optional)
    elif subject.bounds and not all(bound.is_known for bound in subject.bounds):
        subject = UNTYPED
    binding = typing.scopes.bindings.get(node.subject) if isinstance(node.subject, nodes.Name) else None
    before, faults = typing.narrowed, typing.fault_count
    cases = _cases(typing, node.arms, subject)
    if typing.fault_count == faults and subject.is_known and not cases.keys() & {"else", UNTYPED}:
        _check_covered(typing, node, subject, set(cases))
    for arm in node.arms:
        typing.narrowed, when = before, arm.when
        if when.name is not None and when.type is not None:
            typing.declare(when.name, typing.body.type_of(when.type))
        elif when.name is not None:
            typing.declare(when.name, subject.with_optional(False))
            if binding is not None:
                typing.narrow(binding, subject.with_optional(False))
        yield arm
    typing.narrowed = before


def _cases(typing: Typing, written: Sequence[Arm], subject: Type) -> dict[object, nodes.When]:
    """The first arm for each case. A case is a keyword, a literal's value, or a class, which may be `UNTYPED`."""
    cases: dict[object, nodes.When] = {}
    for arm in written:
        case = _case(typing, arm.when, subject)
        if case in ("null", "some") and subject.is_known and not subject.is_nullable:
            typing.fault("never-null-arm", arm.when, subject)
            subject = FAULTY
        earlier = cases.get("else") or (cases.get("some") if case != "null" else None) or cases.get(case)
        if earlier is not None and (case is not UNTYPED or earlier is not cases.get(UNTYPED)):
            typing.fault("unreachable-arm", arm.when, related=earlier)
        cases.setdefault(case, arm.when)
    return cases


def _case(typing: Typing, when: nodes.When, subject: Type) -> object:
    if when.type is not None:
        return _class_case(typing, when.type, subject)
    if when.constant is None and when.name is None:
        return "else"
    value = when.constant.value if when.constant else None
    if when.constant is None or value is None:
        return "some" if when.name else "null"
    literal = typing.infer(when.constant)
    if typing.is_misfit(when.constant, literal, subject):
        typing.fault("literal-arm", when.constant, literal, subject)
    # In a tuple, so that the text "else" is no keyword. Python takes `True` for 1, so booleans are spelt out.
    return str(value).lower() if isinstance(value, bool) else (value,)


def _class_case(typing: Typing, written: nodes.TypeName, subject: Type) -> Type:
    named = typing.resolve(written)
    if not named.is_known or named.form is Form.INTERCEPTOR:
        return UNTYPED
    is_class = named.form in (Form.CLASS, Form.RECORD) or named.builtin in BUILTIN_ERRORS
    if not is_class or named.arguments:
        typing.fault("type-arm", written, named, FAULTY)
    elif typing.lookup.fits(named, subject.with_optional(True)) is False:
        typing.fault("type-arm", written, named, subject)
    return Type(named.name, named.symbol)


def _check_covered(typing: Typing, node: nodes.Node, subject: Type, cases: set[object]) -> None:
    if subject.is_nullable and {"null", "some"} <= cases:
        return
    if "some" in cases:
        missing = ["null"]
    elif subject.form is Form.CHOICE:
        options = typing.lookup.shape_of(subject).options
        if not all(option.form is Form.RECORD for option in options):
            return
        missing = [option.name for option in options if Type(option.name, option.symbol) not in cases]
        missing += ["null"] if subject.optional and "null" not in cases else []
    elif subject.builtin == "bool" and not subject.optional:
        missing = [case for case in ("true", "false") if case not in cases]
    else:
        missing = ["some" if cases == {"null"} else "else"]
    if missing:
        typing.fault("incomplete-match", node, subject, words=missing)
