"""Files and frames in, tables with known columns out. One reader serves the uploader, command line and Python API."""

from metrics.inputs.chunks import Chunk, estimate_rows, split_into_chunks
from metrics.inputs.kind_detection import guess_kind
from metrics.inputs.reading import Preview, digest, first_rows, preview, read
from metrics.inputs.sources.storage import label
from metrics.inputs.sources.study_folder import Folder, is_study_archive, name_systems, open_folder
from metrics.inputs.table import Entry, Table, Upload
from metrics.kinds import KINDS, REQUIRED, ROLES, Kind

__all__ = [
    "KINDS",
    "REQUIRED",
    "ROLES",
    "Chunk",
    "Entry",
    "Folder",
    "Kind",
    "Preview",
    "Table",
    "Upload",
    "digest",
    "estimate_rows",
    "first_rows",
    "guess_kind",
    "is_study_archive",
    "label",
    "name_systems",
    "open_folder",
    "preview",
    "read",
    "split_into_chunks",
]
