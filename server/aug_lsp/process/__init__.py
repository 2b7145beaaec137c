"""Starts, talks to, limits and ends child processes. No other package does any of that.

There are five kinds of child:

- `supervisor.Run` runs one function under limits of time, memory and output, and collects its messages. Each test case
  is one.
- `worker.Worker` is a long-lived process that answers requests, such as the one that holds libclang.
- `scout.scouted` is a fork that works through a list from its far end, to spare its parent some of the items.
- `commands.run_command` runs another program to its end: `run_command(["git", "status"], seconds=20).stdout`.
- `debugger.run_under` runs one function under gdb or lldb, on the terminal.

The first two start a fresh Python, or fork as an optimisation where `lifecycle.may_fork` allows it. What differs
between systems is in `posix`, `linux`, `macos` and `windows`. A child that makes generated calls first gives up its
powers with `confinement`.
"""
