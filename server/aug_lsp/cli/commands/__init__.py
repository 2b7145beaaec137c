"""One module for each command, with `add_arguments(parser)` and `run(arguments)`, which returns the exit status."""

COMMANDS = {
    "check": "check every project under a folder, or the project that holds a file",
    "explain": "show a rule's manual page",
    "eval": "run statements in the scope of a module and show the last value",
    "test": "run test cases and `// >>>` examples",
    "run": "run an application's main.aug",
    "fuzz": "audit calls that are generated from the descriptor",
    "init": "start a native package whose one case passes",
    "generate": "write externs, descriptor entries, a C header or adapter stubs from another side",
    "breaking": "compare the descriptor and the exports with earlier ones",
    "trace": "record the native calls that some code makes, as a program",
    "serve": "be a language server on standard input and output",
}
