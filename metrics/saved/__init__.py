"""Saved evaluations: one versioned zip of JSON and Parquet that opens without the raw runs."""

from metrics.saved.evaluation import SavedEvaluation
from metrics.saved.layout import is_saved
from metrics.saved.reading import open_saved
from metrics.saved.writing import saved_bytes, write_saved

__all__ = ["SavedEvaluation", "is_saved", "open_saved", "saved_bytes", "write_saved"]
