"""How much the readers take. Each limit lies well above real files, and bounds what a broken one can cost."""

MAX_UPLOAD_BYTES = 2 * 2**30
MAX_UNPACKED_BYTES = 4 * 2**30
# Past SMALL_UNPACKED_BYTES, an archive may grow only this many times. Tables of results grow 3 to 20 times.
MAX_UNPACK_RATIO = 200
SMALL_UNPACKED_BYTES = 128 * 2**20
SMALL_PARQUET_BYTES = 512 * 2**20  # a run that gives everyone the same list shrinks to almost nothing
MAX_ARCHIVE_MEMBERS = 20_000
MAX_ARCHIVE_NESTING = 2
MAX_NESTING = 32
MAX_COLUMNS = 20_000
MAX_CELL_BYTES = 16 * 2**20
MAX_ID_BYTES = 4096
MAX_PADDED_CELLS = 50_000_000  # a sheet or ragged file, filled out to a rectangle
MAX_SYSTEMS = 1000
MAX_METRICS = 10_000
MAX_SEGMENT_COLUMNS = 40  # of the users table: those that are searched and offered without being named
MAX_SETTINGS_BYTES = 2**20


def size_text(size: int) -> str:
    """A limit as messages give it."""
    return f"{size / 2**30:.3g} GiB" if size >= 2**30 else f"{size / 2**20:.3g} MiB"
