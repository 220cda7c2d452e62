"""The metrics: how one is declared, typed and averaged, and their formulas."""
