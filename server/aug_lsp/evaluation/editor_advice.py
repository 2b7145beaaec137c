"""Words the advice about a missing library for an editor, which has actions in place of commands and options."""

import re

from msgspec import structs

from aug_lsp.base.diagnostics import Diagnostic
from aug_lsp.rules.eval.failures import REFUSED_CALL, UNSUPPORTED
from aug_lsp.rules.library.age import OUTDATED

_BUILD_OR_CHOOSE = "build the library, or choose another: see the quick fixes"
_HOW_TO_GET_ONE = re.compile(r"; (?:`aug-lsp test` builds it|build [^;]*, and name it [^;]*)$")
_LACKS_SYMBOL = "is not exported by the library"
_MENDED_BY_A_BUILD = {OUTDATED.code, "library/missing", "library/not-built", "library/stale"}


def for_an_editor(finding: Diagnostic) -> Diagnostic:
    if finding.code == UNSUPPORTED.code and _HOW_TO_GET_ONE.search(finding.message):
        return structs.replace(finding, message=_HOW_TO_GET_ONE.sub("", finding.message), help=_BUILD_OR_CHOOSE)
    if finding.code == OUTDATED.code or (finding.code == REFUSED_CALL.code and _LACKS_SYMBOL in finding.message):
        return structs.replace(finding, help=_BUILD_OR_CHOOSE)
    # The help would send the user to `--check`, whose findings the editor already shows.
    return structs.replace(finding, help=None) if finding.code == REFUSED_CALL.code else finding


def asks_for_library(finding: Diagnostic) -> bool:
    """Whether building the library, or choosing another, may mend it."""
    return finding.help == _BUILD_OR_CHOOSE or finding.code in _MENDED_BY_A_BUILD
