"""The rules about dependency injection: `implement` lines, and the places that need what they bind."""
