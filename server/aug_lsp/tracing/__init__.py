"""Runs recordings and replays in child processes, for `aug-lsp trace`.

`recording.trace_job` records a case, and `replaying.Replayer` replays a program against the project's library. Both
give a `results.Trace`. `pipeline.Pipeline` applies transforms in order: `--shrink` replays each candidate in a new
child, so a crash is just another result.
"""
