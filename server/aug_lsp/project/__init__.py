"""Which files make up a project, and what they hold now: unsaved text over the disk."""
