"""Runs August code and native libraries in disposable processes, so that a crash or a hang costs only one case.

The entry point is `Session.run`, which takes a `Job` and returns a `CaseResult`:

    Session(snapshot, Policy(trusted=True)).run(case_job(snapshot, case)).status

In the child, `Child` gives the interpreter its libraries and sends `events` to the parent. The parent builds the result
from those, and from shared memory that says where the program was if it died. An editor uses `Evaluator`, which keeps
a session in a helper process.

`deaths` explains a crash, `frames` turns a native stack into related locations, and `sanitizers` preloads the runtime
of a library that needs one.

`library_choice` says which files serve a package, and `preparing` unpacks or links them where that is needed.
"""
