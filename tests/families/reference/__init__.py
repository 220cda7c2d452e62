"""The definitions in slow, plain Python, a user at a time. It shares no code with the engine."""
