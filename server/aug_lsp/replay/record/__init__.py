"""Records a program while code runs.

`calls.CallRecorder` watches native calls. `recorder.Recorder` adds the arithmetic between them through traced floats,
so `x * 2.0` becomes a step. Both send messages as they go, and `journal.assemble` builds the program from those, so a
recording survives a crash.
"""
