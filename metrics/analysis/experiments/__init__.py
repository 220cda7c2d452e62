"""Experiments that span many runs: sweeps of settings, choosing among them, data sets and versions."""
