"""Write a baseline study as a folder, and leave the folder's other files alone."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from itertools import permutations
from pathlib import Path
from typing import Any

from metrics import drafts
from metrics.baselines import sequences
from metrics.baselines.study import SYSTEMS, BaselineStudy, fit_study
from metrics.errors import InputError
from metrics.files import check_local, writing
from metrics.findings import Finding, merge_findings
from metrics.inputs.sources.storage import as_file
from metrics.inputs.sources.study_folder import SETTINGS
from metrics.inputs.table import Entry
from metrics.messages import argument
from metrics.progress import Progress

FILE_STEMS = (
    "history",
    "truth",
    "predictions/bias",
    *(f"runs/{name}" for name in dict.fromkeys((*SYSTEMS, *sequences.SYSTEMS))),
)
NEXT_ITEM_LINE = re.compile(rb"(?m)\A\xef\xbb\xbf|^next[-_]item\s*=.*\n?")  # of recscope.toml, or its byte-order mark


def make_study(
    ratings: Any,
    folder: str | os.PathLike[str],
    *,
    split: str = "auto",
    test_share: float = 0.2,
    k: int = 20,
    seed: int = 0,
    seeds: int = 1,
    folds: int = 1,
    next_item: bool = False,
    validation: str | os.PathLike[str] | None = None,
    overwrite: bool = False,
    column: Mapping[str, str] | None = None,
    encoding: str | None = None,
    progress: Progress | None = None,
) -> BaselineStudy:
    """Fit the baselines as `fit_study` does, and write them as a study folder.

    Args:
        ratings: A path, DataFrame or Arrow table with user and item, and perhaps rating and time.
        folder: Where to write. It is created if it does not exist.
        split: "time" holds out everything after one moment, "last" each user's last item, and "random" a share of
            each user's items. "auto" is "time" if there are two different times, and otherwise "random".
        test_share: The share of (user, item) pairs to hold out. "last" ignores it.
        k: The length of the lists.
        seed: The seed of the random split, the random lists and the factor model.
        seeds: How many seeds the random lists and the factor model get, counting up from `seed`.
        folds: How many splits to make. "random" deals out all of each user's items; "time" cuts `test_share` into
            windows, and each fold's history is all that came before its window.
        next_item: Whether the file is a log of clicks, of which each after the cut in time is to be predicted from
            those before it. The systems are then popularity, last-seen and markov.
        validation: A second folder, for a study to tune on. It splits the first one's history in the same way.
        overwrite: Allow a folder that is not empty. Only the files that this function writes are replaced.
        column: The headers of columns that were not recognised, by role, such as {"rating": "stars"}.
        progress: Called with the name of each step and the share of the work that is done.

    Raises:
        InputError: As from `fit_study`, or the folder is not empty or cannot be written.
    """
    folders = [Path(one) for one in (folder, validation) if one is not None]
    if validation is not None and folds != 1:
        raise InputError(argument("validation") + " splits one history. Leave out " + argument("folds") + ".")
    if any(one.resolve().is_relative_to(other.resolve()) for one, other in permutations(folders, 2)):
        raise InputError(argument("validation") + " needs a folder of its own, beside the study's.")
    options: dict[str, Any] = {"test_share": test_share, "k": k, "seed": seed, "seeds": seeds, "folds": folds}
    fit: Callable[..., BaselineStudy] = partial(fit_study, **options, next_item=next_item, progress=progress)
    try:
        for folder in folders:
            check_local(folder)
            _check(folder, ratings, overwrite)
        study = fit(ratings, split=split, column=column, encoding=encoding)
        studies = [study, *(fit(study.inputs["history"], split=study.split) for _ in folders[1:])]
        for folder, one in zip(folders, studies, strict=True):
            _write(folder, one)
        others = [finding for folder in folders for finding in _other_systems(folder)]
        return replace(study, findings=merge_findings([*study.findings, *others]))
    except OSError as error:
        raise InputError(
            f"{folder}: the study cannot be written there ({error.strerror or error}). "
            "Choose another folder, or free some space."
        ) from error


def _entry_path(entry: Entry) -> str:
    """Where an entry goes in the folder."""
    subfolder = {"run": "runs", "predictions": "predictions"}.get(entry.kind)
    stem = f"{subfolder}/{entry.system}" if subfolder else entry.kind
    return f"fold={entry.fold}/" * bool(entry.fold) + stem + f"_seed={entry.seed}" * bool(entry.seed) + ".csv"


def _check(folder: Path, ratings: Any, overwrite: bool) -> None:
    if not folder.exists():
        return
    drafts.recover(folder)
    drafts.clear_stale(folder)
    for path in (folder, folder / "runs", folder / "predictions"):
        if path.exists() and not path.is_dir():
            raise InputError(f"{path}: this is a file, where the study needs a folder. Choose another folder.")
    source = as_file(ratings)
    for path in _existing_files(folder):
        if isinstance(source, Path) and source.exists() and path.exists() and path.samefile(source):
            raise InputError(f"{path}: this is the input, and the study would replace it. Choose another folder.")
    if not overwrite and any(folder.iterdir()):
        raise InputError(
            f"{folder}: the folder is not empty. Choose a new one, or pass " + argument("overwrite") + " to replace "
            "its history, its truth and the baselines' files."
        )
    for path in _existing_files(folder):
        if path.is_dir() or path.suffix != ".csv" or "." in path.stem:
            raise InputError(
                f"{path}: this would clash with the study's {path.name.partition('.')[0]}.csv, and only CSV files "
                "are replaced. Move it away, or choose another folder."
            )


def _existing_files(folder: Path) -> list[Path]:
    """The paths in the folder that have the name of one of the study's files, with any extension or none."""
    endings = ("", ".*", "_seed=[0-9]*.csv")
    patterns = (fold + name + ending for fold in ("", "fold=[0-9]*/") for name in FILE_STEMS for ending in endings)
    return [path for pattern in patterns for path in folder.glob(pattern)]


def _write(folder: Path, study: BaselineStudy) -> None:
    """All or nothing, so that neither a full disk nor a kill leaves an old truth beside a new history."""
    from pyarrow import csv

    folder.mkdir(parents=True, exist_ok=True)
    with drafts.draft_in(folder) as draft:
        for entry in study.entries:
            (path := draft / drafts.NEW / _entry_path(entry)).parent.mkdir(parents=True, exist_ok=True)
            with writing(path) as stream:
                csv.write_csv(entry.source, stream)
        old, settings = _existing_files(folder), folder / SETTINGS
        before = settings.read_bytes() if settings.is_file() else b""
        if (after := b"next-item = true\n" * study.next_item + NEXT_ITEM_LINE.sub(b"", before)) != before:
            with writing(draft / drafts.NEW / SETTINGS) as stream:
                stream.write(after)
            old += [settings] * settings.is_file()
        drafts.swap(draft, old)


def _other_systems(folder: Path) -> list[Finding]:
    patterns = [f"{fold}{name}/[!.]*" for fold in ("", "fold=*/") for name in ("runs", "predictions")]
    others = sorted({path for pattern in patterns for path in folder.glob(pattern)} - set(_existing_files(folder)))
    if not others:
        return []
    finding = Finding(
        "other-systems",
        "warning",
        "other systems' files were already in the folder",
        len(others),
        "file",
        action="They were kept.",
        effect="Unless they were fitted on this very history, they may have seen the new truth.",
        examples=tuple({"file": path.relative_to(folder).as_posix()} for path in others[:5]),
    )
    return [finding]
