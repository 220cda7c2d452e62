"""Step 1 of reading: find the bytes, in paths, uploads, archives and folders."""
