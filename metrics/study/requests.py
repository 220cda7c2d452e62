"""Requests: the occasions on which lists were made. In a study that has them, each row is one, and not a user."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from metrics.inputs.arrays import contiguous
from metrics.kernels.arrays import Array, changes, find
from metrics.kernels.memo import lazy
from metrics.messages import Message
from metrics.study.vocabulary import Vocabulary

REPEAT = "Repeat"  # the fact of a next-item request that says whether its user had the item before


@dataclass(frozen=True, eq=False)
class Units:
    """Whose request each row is. One user's requests are not independent, so every test takes the user as its unit.

    Attributes:
        user: The code of each row's user, ascending.
        count: The number of codes.
        average: Whether each of the "requests" counts once in a mean, or each of the "users".
        noun: What the users are called: "session" where the files know no others.
    """

    user: Array
    count: int
    average: str = "requests"
    noun: str = "user"

    def among(self, rows: Array) -> Units:
        """The users of the flagged rows alone."""
        return replace(self, user=self.user[rows])

    def total(self, values: Array, rows: Array) -> Array:
        """Add up each user's values over the flagged rows. A user with none gets 0."""
        return np.bincount(self.user, np.where(rows, values, 0), self.count)

    def having(self, rows: Array) -> int:
        """Count the users who have any of the flagged rows."""
        return int(np.count_nonzero(changes(self.user[rows])))


@dataclass(eq=False)
class Requests:
    """A study's requests in order of user, id and step. A user who has none gets one row with neither id nor step.

    Attributes:
        users: The ids of the users.
        ids: The ids of the requests, or of the sessions that are sequences. Users may share them.
        steps: The numbers of events seen that occur, ascending; empty unless the requests are next items.
        keys: For each row, its three codes in one number.
        noun: As in `Units`.
    """

    users: Vocabulary
    ids: Vocabulary
    steps: Array
    keys: Array
    noun: str = "user"
    _last: tuple[pa.StructArray, Array] | None = field(default=None, compare=False, init=False)

    @classmethod
    def of(cls, users: Vocabulary, ids: Vocabulary, named: Sequence[pa.StructArray], noun: str) -> Requests:
        """Collect the requests that the files name. Each array has a user, and a request or a step or both."""
        steps = [pc.unique(one.field("step")).to_numpy() for one in named if "step" in one.type.names]
        draft = cls(users, ids, np.unique(np.concatenate([np.zeros(0, np.int64), *steps])), np.zeros(0, np.int64), noun)
        keys = np.sort(np.concatenate([draft._keys(one) for one in named]), kind="stable")
        keys = keys[changes(keys)]
        idle = np.flatnonzero(np.bincount(keys // draft._width, minlength=len(users)) == 0) * draft._width
        return replace(draft, keys=np.insert(keys, np.searchsorted(keys, idle), idle))

    @property
    def _width(self) -> int:
        return (len(self.ids) + 1) * (len(self.steps) + 1)

    def _keys(self, named: pa.StructArray) -> Array:
        keys = self.users.codes(named.field("user")).astype(np.int64) * self._width
        if "request" in named.type.names:
            keys += (self.ids.codes(named.field("request")).astype(np.int64) + 1) * (len(self.steps) + 1)
        if "step" in named.type.names:
            keys += find(self.steps, named.field("step").to_numpy()) + 1
        return keys

    def rows(self, named: pa.StructArray) -> Array:
        """Find the row of each named request."""
        if (last := self._last) is None or not last[0].equals(named):  # most files name the same ones
            self._last = last = named, np.searchsorted(self.keys, self._keys(named)).astype(np.int32)
        return last[1]

    @lazy
    def user(self) -> Array:
        """The code of each row's user."""
        return (self.keys // self._width).astype(np.int32)

    @lazy
    def offsets(self) -> Array:
        """The first row of each user, followed by the number of rows."""
        return np.searchsorted(self.user, np.arange(len(self.users) + 1))

    @property
    def table(self) -> pa.Table:
        """Each row's user, and its request or step or both."""
        request, step = np.divmod(self.keys % self._width, len(self.steps) + 1)
        columns: dict[str, Any] = {"user": self.users.text.take(self.user)}
        if len(self.ids):
            columns["request"] = self.ids.text.take(pa.array(request - 1, mask=request == 0))
        if len(self.steps):
            columns["step"] = pa.array(self.steps[step - 1], mask=step == 0)
        return pa.table(columns)

    @property
    def labels(self) -> Vocabulary:
        """A name for each row, such as "u7 / r2"."""
        parts = [contiguous(column).cast(pa.string()) for column in self.table.columns]
        return Vocabulary(pc.binary_join_element_wise(*parts, " / ", null_handling="skip"))


def whole_users(edges: Sequence[int], user_of: Array | None) -> list[int]:
    """Move the rows at which parts begin back to their user's first, so that no user's requests are parted.

    The last edge is the number of rows, and stays.
    """
    if user_of is None:
        return list(edges)
    return [*dict.fromkeys(np.searchsorted(user_of, user_of[list(edges[:-1])]).tolist()), edges[-1]]


# Where "user" means the person even though the rows are requests.
_PERSON = (
    r"from [\d,]+ users?|by user|(users'|user's|their user's) (own )?(latest )?history|users table"
    r"|[Uu]sers in the history|half of the users"
    r"|users? (knows?|went|had|has seen|likes?|liked|rates?|rated)|([Uu]ser )?“[^”]*”|\u2068[^\u2069]*\u2069"
)


def as_requests(text: str, names: Sequence[str] = ()) -> str:
    """Reword a sentence about the rows of a study from users to requests. The `names` stay as they are."""
    if isinstance(text, Message):
        return Message(*(as_requests(part) if isinstance(part, str) else part for part in text.parts))
    kept = "|".join([*map(re.escape, sorted(names, key=len, reverse=True)), _PERSON])
    words = {"user": "request", "User": "Request", " who": " that", " for whom": " for which", None: ""}
    pattern = rf"(?<!\w)(?:{kept}|(?P<noun>[Uu]ser)(?P<s>s?)(?P<who> who| for whom)?)(?!\w)"
    return re.sub(pattern, lambda m: words[m["noun"]] + m["s"] + words[m["who"]] if m["noun"] else m[0], text)
