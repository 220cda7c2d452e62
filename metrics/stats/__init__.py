"""Significance tests, intervals and corrections."""
