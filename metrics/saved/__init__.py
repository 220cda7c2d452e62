"""Saved evaluations: one versioned zip of JSON and Parquet that opens without the raw runs."""

from metrics.saved.evaluation import Saved
from metrics.saved.layout import is_saved
from metrics.saved.reading import open_results
from metrics.saved.writing import save_results, saved_bytes

__all__ = ["Saved", "is_saved", "open_results", "save_results", "saved_bytes"]
