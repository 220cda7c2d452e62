"""One self-contained HTML file: the verdict, the main charts, the findings and the method."""

from dashboard.report.render import Contents, render_report

__all__ = ["Contents", "render_report"]
