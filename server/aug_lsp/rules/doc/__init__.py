"""The rules about the tags of documentation comments."""
