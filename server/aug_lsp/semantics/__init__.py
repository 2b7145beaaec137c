"""What names mean, and how each extern compares with its entry. Words no message."""
