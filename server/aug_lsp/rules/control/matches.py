"""The arms of a `match`."""

from aug_lsp.base.diagnostics import Diagnostic, Fix, Severity
from aug_lsp.base.wording import code_listing
from aug_lsp.codegen.blocks import add_arms
from aug_lsp.rules.control.paths import OUTSIDE_LOOP, missing_return
from aug_lsp.rules.rule import Rule
from aug_lsp.rules.type.values import MISMATCH
from aug_lsp.rules.type_wording import Site, shown, shown_beside
from aug_lsp.semantics.types.model import ControlProblem, TypingFault
from aug_lsp.semantics.types.types import FAULTY
from aug_lsp.syntax import nodes
from aug_lsp.syntax.words import RESERVED

INCOMPLETE = Rule(
    "control/incomplete-match",
    Severity.ERROR,
    """
    ## What it finds
    A `match` does not cover every value of its subject.

    It needs `else`, both booleans, `null` and `some`, or each record of a choice, with `null` if that is optional.

    ## Why it matters
    The compiler rejects it, also as a statement.

    ## Example
    ```diff
    --- src/extra.aug
     check(bool failed):
         match failed:
             when true:
                 throw IndexError()
    +        when false:
    +            pass
    ```

    ## Fix
    Unsafe. In a `match` statement, the fix adds the missing arms, which do nothing.
    """,
)

ARM = Rule(
    "control/match-arm",
    Severity.ERROR,
    """
    ## What it finds
    An arm of a `match` can never be taken, or gives no value where one is needed.

    No arm repeats or follows `else`, and only `when null` follows `when some`. Those two need an optional subject. A
    literal must fit the subject, and so must a type, which is a class or a record without type parameters.

    ## Why it matters
    The compiler rejects it.

    ## Example
    ```diff
    --- src/extra.aug
     describe(int rank) returns string:
         return match rank:
    -        when "0":
    +        when 0:
                 "scalar"
             else:
                 "array"
    ```

    ## Fix
    None.
    """,
)


def finding(site: Site, fault: TypingFault, problem: ControlProblem) -> Diagnostic:
    node, actual, wanted, place = fault.node, fault.actual, fault.wanted, site.at(fault.node)
    match problem:
        case "missing-return":
            return missing_return(site, fault)
        case "outside-loop":
            word = "break" if isinstance(node, nodes.Break) else "continue"
            return OUTSIDE_LOOP.at(place, f"there is no loop here for `{word}` to act on")
        case "incomplete-match":
            lack = "needs an `else`" if fault.words == ("else",) else f"does not cover {code_listing(fault.words)}"
            fix = _add_arms(site, fault, node) if isinstance(node, nodes.Match) else None
            return INCOMPLETE.at(
                site.context.keyword(node, "match"), f"this `match` on {shown(actual)} {lack}", fixes=[fix]
            )
        case "unreachable-arm":
            return _unreachable(site, fault)
        case "never-null-arm":
            message = f"`when null` and `when some` need an optional subject, but this one is {shown(actual)} here"
            return ARM.at(place, message)
        case "literal-arm":
            return ARM.at(place, f"the subject is {shown(wanted)}, but this is {shown(actual)}")
        case "type-arm" if wanted is FAULTY:
            message = f"an arm names a class or a record without type parameters, and {shown(actual)} is not one"
            return ARM.at(place, message)
        case "type-arm":
            return ARM.at(place, f"the subject is {shown(wanted)}, so it is never {shown_beside(actual, wanted)}")
        case "void-arm":
            return ARM.at(place, f"each arm of a `match` expression needs a value, but {site.quote(node)} gives none")
        case "arm-value":
            message = f"this `match` gives {shown(wanted)}, but this arm is {shown_beside(actual, wanted)}"
            return MISMATCH.at(place, message, related=site.other_side(fault, "the first arm"))


def _add_arms(site: Site, fault: TypingFault, statement: nodes.Match) -> Fix | None:
    records = [option for option in site.context.lookup.shape_of(fault.actual).options if option.name in fault.words]
    taken = {name.text for name in site.body.types if isinstance(name, nodes.Name)} if records else set()
    taken |= {field.name for field in site.context.lookup.fields(site.body.owner)} if site.body.owner else set()
    titles = []
    for case in fault.words:
        if case in ("true", "false", "null"):
            titles.append(f"when {case}")
        elif case in ("else", "some"):
            titles.append("else")
        else:
            variable = case[0].lower() + case[1:]
            while variable in taken or variable in RESERVED:
                variable += "Value"
            titles.append(f"when {case} {variable}")
    edits = add_arms(site.context.module, statement, [(title, "pass") for title in titles])
    return site.context.fix_naming(records, f"Add the missing arm{'s' * (len(titles) > 1)}", *edits)


def _unreachable(site: Site, fault: TypingFault) -> Diagnostic:
    earlier, arm = fault.related, fault.node
    assert isinstance(earlier, nodes.When)
    assert isinstance(arm, nodes.When)
    if _is_some(earlier) and not _is_some(arm):
        message, help_ = "only `when null` can follow `when some`", "write `when null`, or put `when some` last"
    else:
        message, help_ = "this arm is never taken, because an earlier one covers its case", None
    return ARM.at(site.at(arm), message, related=site.other_side(fault, "the earlier arm"), help=help_)


def _is_some(when: nodes.When) -> bool:
    return when.name is not None and when.type is None
