"""The values and services of a running program.

`machine.Machine` holds one run's state: its heap, scheduler, injector and native calls. `values` defines frames,
routines and objects, and `exceptions` every way to stop. Nothing here imports the compiler: the injector, for example,
builds a bound class by running the constructor that `Definitions.class_of` gives it.
"""
