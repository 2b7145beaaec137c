"""Finds and runs tests and examples.

`cases.cases_in` lists a file's `it` cases and `// >>>` examples without running anything. `runner.run_case` runs one on
a fresh machine and returns an `Outcome`: for `// >>> 1 + 1` above `// 3`, one failure with the edit that writes `2`.
"""
