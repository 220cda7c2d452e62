"""Files and frames in, tables with known columns out. One reader serves the uploader, command line and Python API."""

from metrics.inputs.folder import Folder, is_study_archive, name_systems, open_folder
from metrics.inputs.guess import guess_kind
from metrics.inputs.partition import Piece, estimate_rows, pieces
from metrics.inputs.reader import Peek, digest, peek, read
from metrics.inputs.roles import KINDS, REQUIRED, ROLES
from metrics.inputs.sources import label
from metrics.inputs.startup import defer_pandas
from metrics.inputs.table import Entry, Kind, Table, Upload

__all__ = [
    "KINDS",
    "REQUIRED",
    "ROLES",
    "Entry",
    "Folder",
    "Kind",
    "Peek",
    "Piece",
    "Table",
    "Upload",
    "defer_pandas",
    "digest",
    "estimate_rows",
    "guess_kind",
    "is_study_archive",
    "label",
    "name_systems",
    "open_folder",
    "peek",
    "pieces",
    "read",
]
