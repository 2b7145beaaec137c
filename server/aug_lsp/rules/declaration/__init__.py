"""The rules about one declaration on its own: its names, modifiers, defaults and written types."""
