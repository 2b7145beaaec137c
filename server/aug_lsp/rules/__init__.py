"""A snapshot goes in and findings come out. Each rule sits with its manual page and its fixes."""
