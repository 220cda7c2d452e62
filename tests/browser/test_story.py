"""Present, and the pictures of items."""

import re

from playwright.sync_api import expect

from scripts.driver import dashboard, settle
from tests import studies
from tests.browser.test_dashboard import downloaded, visit

OVERFLOW = "main => [main.scrollHeight - main.clientHeight, main.scrollWidth - main.clientWidth]"
PICTURE = "<svg xmlns='http://www.w3.org/2000/svg' width='3' height='4'/>"


def test_the_story_fits_a_slide_and_can_be_walked_on_a_phone(page, tmp_path):
    page.set_viewport_size({"width": 1280, "height": 720})
    with dashboard(tmp_path) as address:
        visit(page, f"{address}/compare")
        page.get_by_role("button", name="Present").first.click()
        questions, count = [], int(page.get_by_text(re.compile(r"^1 of \d$")).inner_text()[-1])
        for number in range(1, count + 1):
            expect(page.get_by_text(f"{number} of {count}", exact=True).first).to_be_visible()
            settle(page)
            questions.append(page.locator(".rs-words .rs-topic").text_content())
            expect(page.get_by_role("heading", level=1)).to_contain_text("synthetic")
            expect(page.get_by_test_id("stSidebar")).to_be_hidden()
            assert page.get_by_test_id("stMain").evaluate(OVERFLOW) == [0, 0], questions[-1]
            if number < count:
                page.get_by_role("button", name="Next").click()
        assert len(set(questions)) == count > 3
        page.set_viewport_size({"width": 390, "height": 760})
        page.reload()
        expect(page.get_by_text(f"{count} of {count}", exact=True)).to_be_visible()
        expect(page.get_by_role("button", name="Back")).to_be_in_viewport()
        page.get_by_role("button", name="Back").click()
        expect(page.locator(".rs-words .rs-topic")).to_have_text(questions[-2])
        page.get_by_role("button", name="Show the controls").click()
        expect(page.locator(".rs-verdict")).to_be_visible()


def test_only_https_pictures_are_fetched_with_no_referrer_and_never_by_the_report(browser, tmp_path):
    posters = ["https://pictures.example/a.svg", "http://pictures.example/b.svg", f"data:image/svg+xml,{PICTURE}"]
    tables = {
        "runs/only": {"user": "u", "item": list("abcd"), "rank": [1, 2, 3, 4]},
        "truth": {"user": ["u"], "item": ["a"]},
        "items": {"item": list("abcd"), "title": list("ABCD"), "poster": [*posters, "javascript:alert(1)"]},
    }
    page, asked = browser.new_page(), []

    def answer(route):  # in the browser, so that nothing leaves it
        asked.append((route.request.url, route.request.all_headers().get("referer")))
        route.fulfill(content_type="image/svg+xml", body=PICTURE)

    page.route(re.compile(r"pictures\.example"), answer)
    with dashboard(tmp_path, studies.write(tmp_path / "study", tables)) as address:
        visit(page, f"{address}/user")
        expect(page.locator(".rs-lists .rs-cover span")).to_have_text(list("ABCD"))
        expect(page.locator(".rs-lists img")).to_have_count(2)
        assert set(asked) == {(posters[0], None)}
        visit(page, address)
        report = downloaded(page, "Download the report").path().read_text()
        assert "pictures.example" not in report and 'img src="data:image/svg+xml' in report
    page.close()
