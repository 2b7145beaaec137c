"""The rules about how tests are written. What goes wrong when they run is in `eval`."""
