"""Arguments, output formats and exit status."""
