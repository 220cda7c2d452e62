"""Step 3 of reading: give each column its role, and parse ids, numbers and times."""
