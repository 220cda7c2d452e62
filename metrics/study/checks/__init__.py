"""Checks of the data. Each fault that they notice becomes a `Finding`."""
