"""Systems that are made from others by a recipe, such as `fuse(als,ease)`."""
