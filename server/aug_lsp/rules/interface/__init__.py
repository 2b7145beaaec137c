"""The rules that hold a class or an interface to the interfaces that it implements or extends."""
