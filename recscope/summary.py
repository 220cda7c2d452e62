"""How a result displays: its verdict, its table and its findings, as text and as HTML."""

from __future__ import annotations

from dataclasses import dataclass

from dashboard import escape
from dashboard.cards import scores
from dashboard.charts.style import palette_of
from dashboard.markup import part, styles, templates
from dashboard.tables.scores import leaderboard_sheet, with_provenance
from dashboard.tables.sheet import Sheet, to_text
from metrics.analysis import verdict as analysis
from metrics.analysis.score_table import ScoreTable
from metrics.analysis.statements.base import Statement
from metrics.analysis.wording import in_brief, unmarked
from metrics.errors import Unavailable
from metrics.kernels.memo import lazy
from metrics.messages import as_keyword
from recscope.progress import progress_bar


@dataclass(frozen=True, repr=False)
class Verdict:
    """The verdict of the dashboard's first page. `str` gives all of it as text.

    Attributes:
        headline: The verdict in a sentence, or why there is none.
        parts: The answers to "How much", "How sure" and the other questions, by question.
        metric: The metric that it is on.
        leader: The best of the systems that may be called best; None if there is none, as under a serious finding.
        clear: Whether the leader is named the winner.
        baseline: The system that the table's marks compare with.
        users: The number of users that the metric is over.
    """

    headline: str
    parts: dict[str, str]
    metric: str
    leader: str | None
    clear: bool
    baseline: str
    users: int

    def __repr__(self) -> str:
        return "\n".join([self.headline, *(f"{question}: {answer}" for question, answer in self.parts.items())])


def _plain(statement: Statement | str) -> str:
    """One line, without the marks that set names off in HTML."""
    return escape.line(unmarked(statement))


class Summary:
    """The verdict and the table of some scores. Each is worked out when it is first shown."""

    def __init__(self, scored: ScoreTable) -> None:
        self.scored, self.view = scored, scored.viewed()

    @lazy
    def _found(self) -> analysis.Ruling | str:
        """The verdict, or why there is none."""
        view = self.view
        try:
            with progress_bar() as report:
                report("Trying the verdict under other choices", 0.5)
                return analysis.whole_verdict(view)
        except Unavailable as error:
            return f"There is no verdict. {view.metric.label}: {error.lack.explained(as_keyword)}"

    @lazy
    def verdict(self) -> Verdict:
        metric, baseline, users = str(self.view.metric), self.view.baseline, self.view.users()
        if isinstance(self._found, str):
            return Verdict(_plain(self._found), {}, metric, None, False, baseline, users)
        found = self._found
        parts = {_plain(question): _plain(answer) for question, answer in found.points.items()}
        return Verdict(_plain(found.headline), parts, metric, found.leader, found.clear, baseline, users)

    def sheet(self, baseline: str | None = None, digits: int = 4) -> Sheet:
        """The leaderboard, with differences from this baseline or else the verdict's marked."""
        view = self.view if baseline is None else self.scored.viewed(baseline=baseline)
        standings = view.standings(view.metrics, tested=True)
        return with_provenance(leaderboard_sheet(view, standings, digits), view, standings)

    def text(self) -> str:
        """Serious findings come first, as they put the rest in doubt."""
        findings = in_brief(self.scored.findings)
        serious, others = (
            "\n".join(f"{one.level}: {escape.line(one.message)}" for one in findings if one.level in levels)
            for levels in (["serious"], ["warning", "info"])
        )
        return "\n\n".join(filter(None, [serious, str(self.verdict), to_text(self.sheet()).rstrip(), others]))

    def html(self) -> str:
        view = self.view
        if isinstance(self._found, str):
            verdict = part("notice", "info", self._found)
        else:
            meaning = f"{view.metric.label}: {view.worded(scores.meaning(view.metric))}"
            verdict = part("verdict", self._found, meaning, palette_of(view))
        template = templates().get_template("result.html")
        table = part("sheet", self.sheet(), palette_of(view))
        return template.render(
            styles=styles("parts", "result"), verdict=verdict, table=table, findings=in_brief(self.scored.findings)
        )
