"""What goes into the readers and what comes out."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any
from uuid import UUID, uuid4

import pyarrow as pa

from metrics.findings import Finding
from metrics.kinds import Kind
from metrics.run_key import RunKey

if TYPE_CHECKING:
    from metrics.inputs.columns.mixtures import Sample


@dataclass(frozen=True)
class Upload:
    """A file held in memory. Its name is a label and is never opened as a path."""

    name: str
    data: bytes = field(repr=False)


@dataclass(frozen=True, eq=False)
class Entry:
    """One input of a study, not yet read."""

    kind: Kind
    source: Any  # a path, an Upload, a DataFrame, an Arrow table or a {user: items} mapping
    system: str | None = None  # runs and predictions only
    columns: Mapping[str, str] = field(default_factory=dict)  # role -> header, over the guesses
    seed: str | None = None
    fold: str | None = None
    encoding: str | None = None  # of a text file that is not in UTF-8; by default it is detected
    name: str | None = None  # what to call it, where that is not its path


@dataclass(frozen=True, eq=False)
class Table:
    """One input, read. `data` has a column per role that the file fills, in file order, named for the role.

    - `user`, `item`, `request`, `step`, `session`, `impression`: int64, or dictionary<int32, string> whose values
      are distinct, all in use and in canonical form. Never null, but for the `item` of an event.
    - `score`, `prediction`, `rating`, `value`, `count`: float64, NaN when blank, never null. Only `score` may be
      infinite. A NaN `rating` in the truth is an unjudged row.
    - `rank`, `position`: int64, or float64 with NaN when blank.
    - `reward`, `propensity`: float64, never blank.
    - `time`, `snapshot`, `changed_at`: float64 epoch seconds, NaN when blank (a `snapshot` is never blank).
    - `event` (lower case), `team`, and the `system` of events: dictionary<int32, string>.
    - `title`: string. `categories`: list<string>. `embedding`: fixed_size_list<float64>, zeros when blank.
      `blocked`, `clicked`: bool. Only `title` may be null.

    `attributes` holds the other columns of an items or users table under their own headers, row for row:
    float64, string or list<string>, null when blank. Those of a truth are dictionaries of such values.
    """

    kind: Kind
    label: str  # the file's name, for messages
    data: pa.Table
    system: str | None = None
    attributes: pa.Table | None = None
    layout: str = "table"  # in words; "TREC run" makes the score the default order
    headers: tuple[str, ...] = ()  # what a column picker can offer
    columns: Mapping[str, str] = field(default_factory=dict)  # role -> header, as used
    findings: tuple[Finding, ...] = ()
    seed: str | None = None
    fold: str | None = None
    assumed_value: bool = False  # the score or prediction is under another name, or has a rival column
    sample: Sample | None = None  # in the first table of a chunk, its rows for `refuse_mixture`
    token: UUID = field(default_factory=uuid4, init=False)  # identifies the rows in caches; a changed copy gets its own

    def identify(self, token: UUID) -> None:
        """Give a new table the token by which the same rows were known before."""
        object.__setattr__(self, "token", token)

    @property
    def key(self) -> RunKey:
        """The system, seed and fold of a run or of predictions."""
        return RunKey(self.system or self.label, self.seed, self.fold)
