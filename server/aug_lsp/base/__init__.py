"""Source text, locations, findings and memoisation. Knows nothing of August."""
