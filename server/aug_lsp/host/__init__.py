"""What changes over time: scheduling, cancelling, consent and the evaluation child."""
