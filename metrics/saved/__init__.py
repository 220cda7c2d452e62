"""Saved evaluations."""
def is_saved(source): return False
def open_results(source): raise NotImplementedError
def save_results(results, path, progress=None): raise NotImplementedError
