"""A code is `family/name`. These are the families, with what each is about."""

FAMILIES = {
    "syntax": "August source that does not parse",
    "import": "Names that do not resolve",
    "name": "The names of variables and members",
    "declaration": "A declaration on its own, and the types that are written in it",
    "interface": "A class or an interface against the interfaces that it names",
    "interceptor": "Interceptors, `next` and annotations",
    "injection": "`implement` lines, and what `resolve` needs",
    "test": "How a test suite is written",
    "doc": "The tags of documentation comments",
    "descriptor": "native.abi.json on its own",
    "manifest": "aug-package.json and the other files that configure a project",
    "symbol": "An entry with no declaration, or the reverse; clashing symbols",
    "signature": "Count, labels, order and types against the entry",
    "ownership": "`own`, `borrow`, moves, changes, and where a value may be kept",
    "thread": "The thread rule, tasks, locks, and what crosses to a worker",
    "error": "`unless`, the error class, and errors that escape",
    "effect": "`uses` and `changes`",
    "call": "`unsafe`, labels, argument types and bounds at a call",
    "type": "A value whose type does not fit its place",
    "control": "Paths through a body, and the arms of a `match`",
    "header": "C prototypes against the descriptor",
    "library": "The built library's symbols and target",
    "breaking": "The descriptor against an earlier one",
    "build": "What went wrong when the library was built",
    "eval": "What went wrong when the code ran",
    "promise": "A library that breaks a rule of the descriptor when it runs",
}

COMPILER_FAMILIES = frozenset({
    "syntax", "import", "name", "declaration", "interface", "interceptor", "injection", "test", "doc", "symbol",
    "signature", "ownership", "thread", "error", "effect", "call", "type", "control",
})  # fmt: skip
"""The families whose errors in August source the compiler reports too."""
