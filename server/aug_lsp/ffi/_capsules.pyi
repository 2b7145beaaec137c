def wrap(address: int, versioned: bool, /) -> object:
    """A capsule for a managed tensor. It runs the deleter unless a consumer takes the tensor."""

def take(capsule: object, /) -> tuple[int, bool] | None:
    """Mark a capsule as used, and return its tensor's address and whether that is versioned. None for anything else."""

def delete(address: int, versioned: bool, /) -> None:
    """Run the deleter of a tensor that was taken."""
