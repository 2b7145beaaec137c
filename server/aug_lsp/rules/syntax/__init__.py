"""Rules about a source file's text, such as `throws` written for `unless`.

The parser records most of these as problems, and `parse_errors.check_syntax` reports them.
"""
