"""The library of kept studies: in folders on disk, or in the server's memory."""
