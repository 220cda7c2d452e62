"""Recscope."""
