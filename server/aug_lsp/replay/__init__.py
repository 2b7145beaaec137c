"""Recorded native calls as programs: verify, replay, rewrite and lower them. Checking never imports this."""
