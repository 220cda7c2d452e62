"""Step 4 of reading: turn wide and nested tables into one row per user and item."""
