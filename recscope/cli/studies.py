"""`studies`."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated

import typer

from dashboard.tables.sheet import Cell, Head, Sheet
from recscope.cli.console import Format, print_json, print_sheet

LibraryFolder = Annotated[
    Path | None,
    typer.Option(metavar="DIR", help="The folder of kept studies. Default: RECSCOPE_LIBRARY, or the platform's own."),
]


def studies(library: LibraryFolder = None, format: Format = "table") -> None:
    """List the kept studies, the latest first."""
    from dashboard.library.base import size_text
    from dashboard.library.disk import default_folder, list_folder

    folder = (library or default_folder()).absolute()
    listings = sorted(list_folder(folder), key=lambda listing: listing.changed, reverse=True)
    if format == "json":
        rows = [
            {
                "id": s.id,
                "name": s.title,
                "files": s.files,
                "bytes": s.size,
                "changed": s.changed.isoformat(),
                "folder": str(s.folder),
            }
            for s in listings
        ]
        print_json({"library": str(folder), "studies": rows})
        return
    heads = [Head("Name", False, "name"), Head("Files", key="files"), Head("Size", key="bytes")]
    heads += [Head("Changed", False, "changed"), Head("Folder", False, "folder")]
    cells = [
        [
            Cell(s.title),
            Cell(str(s.files), s.files),
            Cell(size_text(s.size), s.size),
            Cell(f"{s.changed.astimezone():%Y-%m-%d %H:%M}"),
            Cell(str(s.folder)),
        ]
        for s in listings
    ]
    print_sheet(Sheet(heads, cells, [] if cells else [f"No study is kept in {folder} yet."]), format)
