"""Picking users with the mouse."""

import re
from urllib.parse import parse_qs, urlsplit

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

from scripts.driver import dashboard, settle

# Where two values lie on the page, by one row's axes.
PLACE = """(chart, [x, y, row]) => {
    const {xaxis, [row]: yaxis} = chart._fullLayout, box = chart.getBoundingClientRect();
    return [box.left + xaxis._offset + xaxis.l2p(x), box.top + yaxis._offset + yaxis.l2p(y)];
}"""
USERS = np.arange(6000)
# The one liked item is at rank 1, 2 or 4, or not listed: `new` goes by the user's number, and `old` by a quarter of it.
RANKS = {"new": np.take([1, 2, 4, 9], USERS % 4), "old": np.take([1, 2, 9], USERS // 4 % 3)}


@pytest.fixture(scope="module")
def address(browser, tmp_path_factory):
    folder = tmp_path_factory.mktemp("segments")
    (study := folder / "study" / "runs").mkdir(parents=True)
    for name, ranks in RANKS.items():
        run = pd.DataFrame({"user": USERS.repeat(4), "rank": np.tile([1, 2, 3, 4], len(USERS))})
        run["item"] = np.where(run["rank"] == ranks.repeat(4), "a", "x" + run["rank"].astype(str))
        run.to_csv(study / f"{name}.csv", index=False)
    pd.DataFrame({"user": USERS, "item": "a"}).to_csv(study.parent / "truth.csv", index=False)
    plans = pd.DataFrame({"user": USERS, "plan": np.where(USERS % 4 == 3, "free", "paid")})
    plans.to_csv(study.parent / "users.csv", index=False)
    with dashboard(folder, study.parent, ["--baseline", "old"]) as started:
        yield started
    assert "Traceback" not in (folder / "server.log").read_text()


def go(page, address, route):
    page.goto(f"{address}/{route}{'&' if '?' in route else '?'}metric=MRR")
    settle(page)


def place(page, chart, x, y, row="yaxis"):
    return page.locator(".js-plotly-plot").nth(chart).evaluate(PLACE, [x, y, row])


def drag(page, start, end):
    page.mouse.move(*start)
    page.mouse.down()
    page.mouse.move(*end, steps=8)
    page.mouse.up()


def click(page, spot):
    page.mouse.move(*spot, steps=3)
    page.wait_for_timeout(200)  # Plotly clicks what it last hovered over
    page.mouse.click(*spot)


def picked(page, users):
    """Wait for a segment of this size, and return its conditions as the link has them."""
    expect(page.get_by_text(f"Only one segment is shown, with {users:,} users")).to_be_visible()
    settle(page)
    return parse_qs(urlsplit(page.url).query)["segment"]


def test_a_drag_over_a_histogram_becomes_conditions_that_can_be_edited_and_cleared(page, address):
    go(page, address, "users")
    drag(page, *(place(page, 0, x, 0.1, "yaxis2") for x in (0.15, 0.7)))  # `old` leads, so this row is `new`
    assert picked(page, 3000) == ["mrr@10 of new >= 0.25", "mrr@10 of new <= 0.5"]
    page.get_by_role("textbox", name="Condition").first.fill("mrr@10 of new >= 0.5")
    page.keyboard.press("Enter")
    picked(page, 1500)
    page.reload()
    assert picked(page, 1500) == ["mrr@10 of new >= 0.5", "mrr@10 of new <= 0.5"]
    page.get_by_role("button", name="Show everyone").click()
    expect(page.get_by_text("the facts of 6,000 users")).to_be_visible()


def test_a_box_on_the_scatter_picks_by_both_scores_and_names_no_winner(page, address):
    go(page, address, "users")
    drag(page, place(page, 1, 0.75, 0.35), place(page, 1, 1.02, -0.02))
    conditions = picked(page, 1000)
    assert [text.rpartition(" ")[0] for text in conditions] == ["mrr@10 of new <=", "mrr@10 of old >="]
    page.goto(page.url.replace("/users", "/"))
    expect(
        page.get_by_text("No winner is named on MRR@10, as the users were picked by their scores").first
    ).to_be_visible()


def test_a_click_on_a_bar_picks_its_users(page, address):
    go(page, address, "users?page.pairs-as=Differences")
    click(page, place(page, 1, -1, 100))
    assert picked(page, int((RANKS["new"] > RANKS["old"]).sum())) == ["mrr@10 of new < mrr@10 of old"]
    go(page, address, "segments")
    click(page, place(page, 0, 0, 0.25))
    assert picked(page, 1500) == ["plan: free"]


def test_a_found_segment_is_selected_in_one_press_and_the_builder_adds_to_it(page, address):
    go(page, address, "segments?page.system-challenger=new")
    page.get_by_role("button", name="Select", exact=True).first.dblclick()
    assert picked(page, 1500) == ["plan: free"]
    expect(page.get_by_text("new scores 0.000 for these users, against 0.583 for the rest")).to_be_visible()
    page.get_by_role("button", name="Build").click()
    page.get_by_role("combobox", name="Fact or score").click()
    page.get_by_role("option", name="mrr@10 of old").click()
    settle(page)
    page.get_by_role("textbox", name="Value").fill("1")
    page.get_by_role("button", name="Add the condition").click()
    assert picked(page, 1000) == ["plan: free", "mrr@10 of old < 1"]


def test_a_row_on_a_later_page_opens_its_user_and_back_returns(page, address):
    go(page, address, "users?page.user-rows=All+users&page.user-page=2")
    page.get_by_test_id("stDataFrame").click(position={"x": 60, "y": 52})
    expect(page).to_have_url(re.compile(r"/user\?.*id=5000"))
    page.go_back()
    expect(page.get_by_text("the facts of 6,000 users")).to_be_visible()
    settle(page)
    assert "/users" in page.url
