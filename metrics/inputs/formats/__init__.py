"""Step 2 of reading: turn bytes or objects into a raw table."""
