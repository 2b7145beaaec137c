"""A code is `family/name`. These are the families, with what each is about."""

FAMILIES = {
    "syntax": "August source that does not parse",
    "import": "Names that do not resolve",
    "name": "The names of variables",
    "descriptor": "native.abi.json on its own",
    "manifest": "aug-package.json and the other files that configure a project",
    "symbol": "An entry with no declaration, or the reverse; clashing symbols",
    "signature": "Count, labels, order and types against the entry",
    "ownership": "`own`, `borrow`, moves, and where a resource may be kept",
    "thread": "The thread rule, and what crosses to a worker",
    "error": "`unless`, the error class, and errors that escape",
    "effect": "`uses` and `changes`",
    "call": "`unsafe`, labels, argument types and bounds at a call",
    "header": "C prototypes against the descriptor",
    "library": "The built library's symbols and target",
    "breaking": "The descriptor against an earlier one",
    "build": "What went wrong when the library was built",
    "eval": "What went wrong when the code ran",
    "promise": "A library that breaks a rule of the descriptor when it runs",
}
