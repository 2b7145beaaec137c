"""The layout of a test suite: its subject, groups, cases and rows."""

from collections.abc import Iterable, Iterator, Sequence

from aug_lsp.base.diagnostics import Diagnostic, Note, Severity
from aug_lsp.base.wording import counted, with_article
from aug_lsp.rules.context import Context
from aug_lsp.rules.rule import Rule
from aug_lsp.semantics.declarations.places import spelt
from aug_lsp.semantics.names.symbols import CLASS_FORMS, FUNCTION_FORMS, Builtin, Symbol
from aug_lsp.syntax import nodes
from aug_lsp.syntax.walk import children

SUITE = Rule(
    "test/layout",
    Severity.ERROR,
    """
    ## What it finds
    A suite, group or case is repeated, empty or nameless, or a row does not match its case's names.

    A group's setup cannot `return` either.

    ## Why it matters
    The names identify a test, and an empty one would pass without testing anything. The compiler rejects both.

    ## Example
    ```diff
    --- src/api.aug
    -test add:
    +test tensor:
         when empty:
    ```

    ## Fix
    None. Rename, merge or complete it.
    """,
)
SUBJECT = Rule(
    "test/subject",
    Severity.ERROR,
    """
    ## What it finds
    A suite does not name a function or class of its own file, or a case never makes the object that it tests.

    `test add:` tests a function. `test Counter counter:` tests a class, and each case, or its group's setup, assigns
    `counter`.

    ## Why it matters
    The compiler rejects the suite. In a function's suite it also takes a local with the function's name for the
    subject, and then rejects its type; that is a warning here.

    ## Example
    ```diff
    --- src/contracts.aug
    -test TensorError:
    +test TensorError failure:
         when made:
             it keeps_its_code:
                 failure = TensorError(code=1, message="no")
                 assert(failure.code == 1)
    ```

    ## Fix
    Unsafe. The fixes add or remove the name of the object in the suite's header.
    """,
)

_BLOCKS = (
    nodes.Block | nodes.If | nodes.Branch | nodes.While | nodes.For | nodes.Match | nodes.Arm | nodes.Try | nodes.Catch
    | nodes.Scope | nodes.Unsafe | nodes.Borrow | nodes.Lock
)  # fmt: skip


def check_suites(context: Context) -> Iterator[Diagnostic]:
    suites = context.items(nodes.TestSuite)
    subjects = (nodes.Name(suite.subject.start, suite.subject.end, spelt(suite.subject)) for suite in suites)
    yield from _check_titles(context, subjects, "this file already has a suite for")
    for suite in suites:
        if not suite.endpoint:
            yield from _check_subject(context, suite)
        if not suite.groups:
            yield SUITE.at(context.at(suite.subject), "this suite needs at least one `when` group")
        yield from _check_titles(context, (group.title for group in suite.groups), "this suite already has the group")
        for group in suite.groups:
            yield from _check_group(context, group)


def _check_titles(context: Context, titles: Iterable[nodes.Name], repeated: str) -> Iterator[Diagnostic]:
    seen: dict[str, nodes.Name] = {}
    for title in titles:
        if not title.text.strip():
            yield SUITE.at(context.at(title), "this name is empty")
        elif (first := seen.setdefault(title.text, title)) is not title:
            shown = f"`{title.text}`" if title.text.isprintable() and "`" not in title.text else "of this name"
            yield SUITE.at(context.at(title), f"{repeated} {shown}", related=context.note(first, "the first one"))


def _check_group(context: Context, group: nodes.TestGroup) -> Iterator[Diagnostic]:
    if not group.cases:
        yield SUITE.at(context.at(group.title), "this group needs at least one `it` case")
    for statement in _statements(group.setup):
        if isinstance(statement, nodes.Return):
            yield SUITE.at(context.at(statement), "a group's setup cannot `return`, because its cases run after it")
    yield from _check_titles(context, (case.title for case in group.cases), "this group already has the case")
    for case in group.cases:
        if isinstance(case.rows, nodes.Collection):
            yield from _check_rows(context, case, case.rows)


def _check_rows(context: Context, case: nodes.TestCase, rows: nodes.Collection) -> Iterator[Diagnostic]:
    if not rows.items:
        yield SUITE.at(context.at(rows), "this case needs at least one row")
    wanted = len(case.row_names)
    note = Note(context.at(nodes.Node(case.row_names[0].start, case.row_names[-1].end)), "the names")
    for row in rows.items:
        if not isinstance(row, nodes.Collection) or row.shape != "tuple":
            example = "(1,)" if wanted == 1 else "(1, 2)"
            message = f"a row is written as a tuple, such as `{example}`, with one item for each name"
        elif len(row.items) != wanted:
            message = f"this row has {counted(len(row.items), 'item')}, but the case has {counted(wanted, 'name')}"
        else:
            continue
        yield SUITE.at(context.at(row), message, related=[note])
        return


def _check_subject(context: Context, suite: nodes.TestSuite) -> Iterator[Diagnostic]:
    name = suite.subject.name
    subject, place = context.meaning(name), context.at(name)
    if isinstance(subject, Builtin):
        yield SUBJECT.at(place, f"`{name.text}` is built in, but a suite tests a function or class of its own file")
    if not isinstance(subject, Symbol):
        return
    if subject.form not in (*FUNCTION_FORMS, *CLASS_FORMS):
        yield SUBJECT.at(place, f"`{name.text}` is {with_article(subject.form)}, but a suite tests a function or class")
    elif subject.path != context.path:
        message = f"`{name.text}` is imported, but its suite belongs in {subject.path.name}, which declares it"
        yield SUBJECT.at(place, message, related=context.declared(subject))
    elif subject.form in CLASS_FORMS and suite.variable is None:
        header = f"{context.source.text(suite.subject)} {_name_for_object(suite)}"
        fix = context.replacement("Name the object", suite.subject, header)
        message = f"`{name.text}` is {with_article(subject.form)}, so its suite names the object: `test {header}`"
        yield SUBJECT.at(place, message, fixes=[fix])
    elif subject.form in FUNCTION_FORMS and suite.variable is not None:
        fix = context.replacement("Remove the name", nodes.Node(suite.subject.end, suite.variable.end), "")
        yield SUBJECT.at(place, f"`{name.text}` is a function, so its suite names no object", fixes=[fix])
    elif suite.variable is not None:
        yield from _check_object(context, suite, suite.variable)
    else:
        for group in suite.groups:
            blocks = [group.setup, *(case.body.statements for case in group.cases)]
            for local, _ in filter(None, (_first_assignment(block, name.text) for block in blocks)):
                message = f"the compiler takes a local called `{name.text}` for this suite's subject, and rejects it"
                yield SUBJECT.at(context.at(local), message, help="rename the local", severity=Severity.WARNING)


def _check_object(context: Context, suite: nodes.TestSuite, variable: nodes.Name) -> Iterator[Diagnostic]:
    header = context.note(variable, "the suite names it here")
    for group in suite.groups:
        in_setup = _first_assignment(group.setup, variable.text)
        by_case = {} if in_setup else {c: _first_assignment(c.body.statements, variable.text) for c in group.cases}
        if lacking := [case for case, assignment in by_case.items() if assignment is None]:
            yield SUBJECT.at(
                context.at(lacking[0].title),
                f"neither this case nor its group's setup assigns `{variable.text}`",
                related=[*header, *(Note(context.at(case.title), "nor does this case") for case in lacking[1:])],
                help=f"write `{variable.text} = {suite.subject.name.text}(…)` before the cases",
            )
        for _, written in filter(None, (in_setup, *by_case.values())):
            if written is not None and spelt(written) != spelt(suite.subject):
                message = f"`{variable.text}` is `{spelt(written)}` here, but `{spelt(suite.subject)}` in the header"
                yield SUBJECT.at(context.at(written), message, related=header)


def _name_for_object(suite: nodes.TestSuite) -> str:
    """The first local that the suite sets to a new object of its class, or else `subject`."""
    blocks = (block for group in suite.groups for block in (group.setup, *(c.body.statements for c in group.cases)))
    for statement in (statement for block in blocks for statement in block):
        match statement:
            case nodes.Assign(target=nodes.Name(text=name), value=nodes.Call(callee=nodes.Name(text=callee))):
                if callee == suite.subject.name.text:
                    return name
    return "subject"


def _first_assignment(block: Sequence[nodes.Node], name: str) -> tuple[nodes.Name, nodes.TypeName | None] | None:
    """Where a block first sets a variable, and the type written there."""
    for statement in _statements(block):
        match statement:
            case nodes.Declare(name=target, type=written) if target.text == name:
                return target, written
            case (
                nodes.Assign(target=nodes.Name() as target)
                | nodes.Resolve(name=target)
                | nodes.WaitInto(names=[target])
            ) if target.text == name:
                return target, None
    return None


def _statements(block: Sequence[nodes.Node]) -> Iterator[nodes.Node]:
    """The statements of a block and of the blocks inside it, in order."""
    pending = list(reversed(block))
    while pending:
        node = pending.pop()
        yield node
        if isinstance(node, _BLOCKS):
            pending += reversed(children(node))
