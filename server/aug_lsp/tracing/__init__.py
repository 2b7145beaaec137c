"""Records and replays programs, each time in a disposable process."""
