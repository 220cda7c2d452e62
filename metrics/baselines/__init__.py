"""Baseline recommenders, and a whole study from nothing but ratings."""
