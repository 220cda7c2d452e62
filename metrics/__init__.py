"""Recscope's computing package."""
