"""Every heading, footnote and verdict, as data.

A statement holds its evidence, and `str` words it. Numbers that print alike count as equal, so that no sentence claims
a difference that its reader cannot see. A new kind needs a reader in `tests/analysis/readers.py`.
"""
