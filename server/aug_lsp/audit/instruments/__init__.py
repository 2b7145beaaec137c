"""The audit's measuring tools. They know about calls and programs, and nothing about August source.

`guards` and `examiner` check one call, the latter with `outputs`, `host` and the heap `watcher`. The others replay a
whole program: `repeats` a few times for lost blocks, `leaks` many times for growth that never ends, and `threads` and
`races` on several threads.
"""
