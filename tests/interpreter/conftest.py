from support.running import gadget_library, unchecked  # noqa: F401
