"""Kept studies in real browsers: reloads, restarts, links and kills."""

import re
import time

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

from scripts.driver import dashboard, follow, free_port, settle
from tests import studies
from tests.browser.test_dashboard import downloaded, files_of, upload, visit


@pytest.fixture
def other(browser):
    """A second browser, with no cookies of the first."""
    context = browser.new_context(viewport={"width": 1440, "height": 1800})
    yield context.new_page()
    context.close()


def set_k(page, k):
    page.get_by_role("spinbutton", name="k", exact=True).fill(str(k))
    page.keyboard.press("Enter")
    settle(page)


def expect_k(page, k):
    expect(page.locator(".rs-verdict h2")).to_contain_text(re.compile(f"good.*nDCG@{k}$"))


def test_a_study_survives_a_reload_back_and_a_restart_and_is_private(page, other, tmp_path):
    port = free_port()
    with dashboard(tmp_path, port=port) as address:
        visit(page, f"{address}/data")
        upload(page, files_of(studies.by_hand(tmp_path / "study")))
        follow(page, None, "Overview")
        set_k(page, 1)
        follow(page, "Is it better?", "Compare")
        page.go_back()
        expect_k(page, 1)
        set_k(page, 2)
        page.reload()
        expect_k(page, 2)
        page.get_by_test_id("stMain").get_by_test_id("stPopoverButton").first.click()
        table = downloaded(page, "Markdown")
        assert table.suggested_filename == "leaderboard_Untitled-study_k-2_relevant-above-0_3-users.md"
        assert "Untitled study; k = 2; relevant above 0; 3 users." in table.path().read_text()

        visit(other, address)
        expect(other.get_by_text("This is the demo")).to_be_visible()
        assert "Untitled study" not in other.content()
        visit(other, page.url)
        expect_k(other, 2)
        set_k(other, 3)
        follow(other, None, "Data")
        expect(other.get_by_text("It is someone else's")).to_be_visible()
        expect(other.get_by_role("button", name="Delete")).to_have_count(0)

    with dashboard(tmp_path, port=port) as address:
        visit(page, address)  # without the link
        page.get_by_role("combobox", name="Study").click()
        page.get_by_role("option", name="Untitled study").click()
        expect_k(page, 2)  # the last that its owner set
        visit(other, re.search(r"http\S+key=\w+", (tmp_path / "server.log").read_text())[0])
        expect(other.get_by_role("combobox", name="Study")).to_be_visible()
        assert "key=" not in other.url


def test_what_is_typed_without_enter_is_added_and_a_double_click_removes_one_system(page, tmp_path):
    with dashboard(tmp_path, studies.by_hand(tmp_path / "study")) as address:
        visit(page, f"{address}/what_if")
        for name, weight in (("first", "3"), ("second", "5"), ("third", "7")):
            fields = [("textbox", "Name", name), ("spinbutton", "Weight of the first", weight)]
            for role, label, text in fields[:: -1 if name == "second" else 1]:
                page.get_by_role(role, name=label, exact=True).fill(text)
            page.get_by_role("button", name="Add the system").click()
            expect(page.get_by_text(f"{name} = fuse(").first).to_contain_text(
                f"{name} = fuse(good,poor,weights={weight}:1)"
            )
            settle(page)
        box = page.get_by_role("button", name="Remove").first.bounding_box()
        page.mouse.dblclick(box["x"] + 20, box["y"] + 10, delay=200)
        settle(page)
        expect(page.get_by_role("heading", name="This study has 2 derived systems")).to_be_visible()
        page.get_by_role("button", name="Undo").click()
        expect(page.get_by_role("heading", name="This study has 3 derived systems")).to_be_visible()
        assert "recscope" not in page.evaluate("document.cookie")


def test_a_kill_during_an_upload_loses_nothing_and_says_what_was_not_kept(page, tmp_path):
    rows = np.arange(500_000)
    large = pd.DataFrame({"user": rows // 10, "item": rows}).to_json(orient="records").encode()
    with dashboard(tmp_path, port=(port := free_port())) as address:
        visit(page, f"{address}/data")
        upload(page, files_of(studies.by_hand(tmp_path / "study")))
        link = page.url
        page.locator("input[type=file]").set_input_files(
            {"name": "large.json", "mimeType": "text/plain", "buffer": large}
        )
        deadline = time.monotonic() + 60
        while not list(tmp_path.glob("library/*/.incoming")) and time.monotonic() < deadline:
            page.wait_for_timeout(20)
    with dashboard(tmp_path, port=port):
        visit(page, link)
        expect(page.get_by_role("heading", name="Untitled study: 4 files")).to_be_visible()
        expect(page.get_by_role("alert").filter(has_text="cut short")).to_contain_text("large.json")


def test_a_server_for_others_writes_nothing_and_frees_what_was_uploaded(page, tmp_path):
    study = studies.by_hand(tmp_path / "study")
    with dashboard(tmp_path, flags=["--allow-host", "recscope.example"]) as address:
        visit(page, f"{address}/data")
        upload(page, files_of(study))
        page.reload()
        expect(page.get_by_role("heading", name="Untitled study: 4 files")).to_be_visible()
        # Streamlit's own count of the uploaded bytes that it holds.
        held = re.findall(r"UploadedFileManager.*} (\d+)", page.request.get(f"{address}/_stcore/metrics").text())
        assert not any(map(int, held))
    assert not (tmp_path / "library").exists()


def test_the_first_user_opened_is_in_the_url_and_flags_set_the_view(page, tmp_path):
    with dashboard(tmp_path, flags=["--threshold", "5"]) as address:
        visit(page, f"{address}/users")
        expect(page.get_by_role("spinbutton", name="Relevant from")).to_have_value("5")
        page.get_by_test_id("stDataFrame").click(position={"x": 300, "y": 120})
        page.wait_for_url(re.compile(r"/user\?.*id="))
        settle(page)
        user = page.get_by_role("textbox", name="User id").input_value()
        page.reload()
        expect(page.get_by_role("textbox", name="User id")).to_have_value(user)
        assert user and f"id={user}" in page.url
