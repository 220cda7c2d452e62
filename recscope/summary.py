"""How a result displays: its verdict, its table and its findings, as text and as HTML."""

from __future__ import annotations

from dataclasses import dataclass, replace

from dashboard import escape
from dashboard.cards import scores
from dashboard.cards.card import View
from dashboard.markup import part, styles, templates
from dashboard.tables.scores import WIDEST, leaderboard_sheet, missing_notes
from dashboard.tables.sheet import Sheet, to_text
from metrics.analysis import verdict as analysis
from metrics.analysis.leaderboard import leaderboard
from metrics.analysis.score_table import ScoreTable
from metrics.analysis.statements.base import Statement, skipped_rows
from metrics.analysis.wording import in_brief
from metrics.errors import Unavailable
from metrics.kernels.memo import lazy
from metrics.messages import as_keyword
from recscope.progress import progress_bar
from recscope.views import view_of


@dataclass(frozen=True, repr=False)
class Verdict:
    """The verdict of the dashboard's first page. `str` gives all of it as text.

    Attributes:
        headline: The verdict in a sentence, or why there is none.
        parts: The answers to "How much", "How sure" and the other questions, by question.
        metric: The metric that it is on.
        leader: The system with the best score; None if no system has one.
        clear: Whether the leader is named the winner.
        baseline: The system that the table's marks compare with.
    """

    headline: str
    parts: dict[str, str]
    metric: str
    leader: str | None
    clear: bool
    baseline: str

    def __repr__(self) -> str:
        return "\n".join([self.headline, *(f"{question}: {answer}" for question, answer in self.parts.items())])


def _plain(statement: Statement | str) -> str:
    """One line, without the marks that set names off in HTML."""
    return escape.line(str(statement).replace("\u2068", "").replace("\u2069", ""))


class Summary:
    def __init__(self, scored: ScoreTable) -> None:
        self.scored, self.view = scored, view_of(scored)

    def against(self, baseline: str | None) -> View:
        return self.view if baseline is None else view_of(self.scored, {"baseline": baseline})

    @lazy
    def _found(self) -> tuple[analysis.Verdict, Statement | None] | str:
        """The verdict and what it rests on, or why there is none."""
        view = self.view
        try:
            with progress_bar() as report:
                found = analysis.verdict(view.evaluation, view.metric, view.systems, view.baseline, view.test_config)
                report("Trying the verdict under other choices", 0.5)
                return found, analysis.rests_on(view.evaluation, view.metric, view.systems, view.test_config)
        except Unavailable as error:
            why = f"{view.metric.label}: {str(error.lack).rstrip('.')}. {error.lack.cure(as_keyword)}"
            return f"There is no verdict. {why}".rstrip()

    @lazy
    def verdict(self) -> Verdict:
        metric, baseline = str(self.view.metric), self.view.baseline
        if isinstance(self._found, str):
            return Verdict(_plain(self._found), {}, metric, None, False, baseline)
        found, rests_on = self._found
        points = {**found.points, **({"What it rests on": rests_on} if rests_on else {})}
        parts = {_plain(question): _plain(answer) for question, answer in points.items()}
        return Verdict(_plain(found.headline), parts, metric, found.leader, found.clear, baseline)

    def sheet(self, baseline: str | None = None, digits: int = 4) -> Sheet:
        """Best first. With many metrics and few systems, the metrics go down the side."""
        view, specs = self.against(baseline), list(dict.fromkeys(self.scored.specs.values()))
        tested = (view.baseline, view.test_config) if len(view.systems) > 1 else None
        columns = leaderboard(view.evaluation, specs, view.systems, baseline=tested)
        shown = [column for column in columns if column.values] or columns
        by_metric = len(shown) > max(WIDEST, len(view.systems))
        sheet = leaderboard_sheet(shown, scores.by_standing(view), digits=digits, by_metric=by_metric)
        skipped = skipped_rows(view.evaluation, [column.spec for column in shown], view.systems)
        segment = view.evaluation.metadata.settings.get("segment")
        notes = [f"{_plain(text)}." for text in (skipped, segment and f"Only the segment {segment}") if text]
        return replace(sheet, notes=[*sheet.notes, *notes, *missing_notes(columns, labels=True)])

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
            meaning = f"{view.metric.label}: {scores.meaning(view.metric)}"
            verdict = part("verdict", self._found[0], meaning, view.palette, [], self._found[1])
        template = templates().get_template("result.html")
        table = part("sheet", self.sheet(), view.palette)
        return template.render(
            styles=styles("parts", "result"), verdict=verdict, table=table, findings=in_brief(self.scored.findings)
        )
