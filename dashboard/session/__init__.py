"""One visitor: who they are, which study they have open, and the view in their URL."""
