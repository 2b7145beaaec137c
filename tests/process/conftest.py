from support.running import gadget_library  # noqa: F401
