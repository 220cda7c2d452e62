"""The ways to start it. CI runs the first test on copies installed from a wheel and from git too."""

import sys

from playwright.sync_api import expect

from dashboard.resources import PACKAGE
from scripts.driver import dashboard, free_port, listening

PRIMARY = "rgb(67, 83, 201)"


def shows_the_demo_in_its_theme(page, address):
    page.goto(address)
    expect(page.locator(".rs-verdict h2")).to_have_text("factors leads on nDCG@10")
    expect(page.get_by_role("button", name="Download the report")).to_have_css("background-color", PRIMARY)


def test_it_starts_in_a_folder_with_the_users_own_metrics(page, tmp_path):
    (tmp_path / "metrics").mkdir()
    for name in ("metrics.py", "metrics/__init__.py", "dashboard.py"):
        (tmp_path / name).write_text("raise SystemExit('the wrong module')")
    with dashboard(tmp_path) as address:
        shows_the_demo_in_its_theme(page, address)


def test_streamlit_runs_it_in_the_checkout(page, tmp_path):
    port = free_port()
    command = [
        sys.executable,
        "-m",
        "streamlit",
        "run",
        "dashboard/app.py",
        f"--server.port={port}",
        "--server.headless=true",
    ]
    with listening(command, port, PACKAGE.parent, tmp_path / "server.log") as address:
        shows_the_demo_in_its_theme(page, address)
