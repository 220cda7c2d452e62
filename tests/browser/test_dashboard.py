"""The dashboard as a visitor meets it."""

import re

import pandas as pd
import pytest
from playwright.sync_api import expect

from scripts.driver import dashboard, follow, settle
from tests import studies
from tests.inputs.samples import NDCG_AT_3, SAMPLES


@pytest.fixture(scope="module")
def address(browser, tmp_path_factory):
    folder = tmp_path_factory.mktemp("server")
    with dashboard(folder) as started:
        yield started
    assert not re.search("deprecat|traceback|warning", (folder / "server.log").read_text(), re.IGNORECASE)


def visit(page, url):
    page.goto(url)
    settle(page)


def upload(page, files):
    payloads = [{"name": name, "mimeType": "application/octet-stream", "buffer": data} for name, data in files.items()]
    page.locator("input[type=file]").set_input_files(payloads)
    expect(page.get_by_role("heading", name=f"Untitled study: {len(files)} files")).to_be_visible()
    settle(page)
    if (confirm := page.get_by_role("button", name=re.compile("They are all runs|It is a run"))).count():
        confirm.click()
        expect(confirm).to_have_count(0)
        settle(page)


def files_of(folder):
    return {path.name: path.read_bytes() for path in sorted(folder.rglob("*.csv"))}


def downloaded(page, name):
    with page.expect_download() as download:
        # A chart's own button, "SVG, CSV", only opens a dialog.
        page.get_by_role("button", name=name).filter(has_not_text="SVG").locator("visible=true").first.click()
    return download.value


def test_uploaded_files_give_the_number_worked_by_hand(page, address, tmp_path):
    visit(page, f"{address}/data")
    upload(page, files_of(studies.by_hand(tmp_path)))
    page.get_by_role("button", name="See the results").click()
    expect(page.locator(".rs-sheet tbody tr").filter(has_text="good")).to_contain_text("0.833")
    expect(page.get_by_role("spinbutton", name="Relevant from")).to_have_value("")
    page.get_by_test_id("stMain").get_by_test_id("stPopoverButton").first.click()
    table = pd.read_csv(downloaded(page, "CSV").path(), index_col="system")
    assert table["mrr@10"].to_dict() == pytest.approx({"good": 5 / 6, "poor": 1 / 6})


def test_every_layout_of_a_run_loads_through_the_uploader(page, address):
    runs = [sample for sample in SAMPLES.values() if sample.kind == "run"]
    visit(page, f"{address}/data")
    files = {f"{at}-{sample.file_name}": sample.data for at, sample in enumerate(runs)}
    upload(page, files | {"truth.csv": SAMPLES["plain truth"].data})
    follow(page, None, "Overview")
    scored = page.locator(".rs-sheet tbody tr").filter(has_text=f"{NDCG_AT_3:.3f}")
    expect(scored).to_have_count(len(runs))


def test_every_other_layout_loads_through_the_uploader(page, address):
    others = [sample for sample in SAMPLES.values() if sample.kind != "run"]
    visit(page, f"{address}/data")
    upload(page, {f"{at}-{sample.file_name}": sample.data for at, sample in enumerate(others)})
    # A study has one truth and one items table. A file is set aside as a second one only once it has been read.
    for kind in ("truth", "items"):
        spare = sum(sample.kind == kind for sample in others) - 1
        expect(page.get_by_role("alert").filter(has_text=f"is the {kind} already")).to_have_count(spare)
    expect(page.get_by_text("predictions of")).to_have_count(sum(sample.kind == "predictions" for sample in others))


def test_choices_survive_a_page_switch_and_are_in_the_url(page, address):
    visit(page, f"{address}/?system=factors&system=content")
    page.get_by_role("spinbutton", name="k", exact=True).fill("5")
    page.keyboard.press("Enter")
    expect(page.locator(".rs-verdict h2")).to_contain_text("nDCG@5")
    follow(page, "Is it better?", "Compare")
    finding = page.get_by_role("heading", name="factors clearly beats content on nDCG@5")
    expect(finding).to_be_visible()
    assert "k=5" in page.url and "system=content" in page.url
    page.reload()
    expect(finding).to_be_visible()


def test_a_mistyped_metric_in_the_url_is_explained(page, address):
    visit(page, f"{address}/?metric=ndgc")
    expect(page.get_by_text("Did you mean ndcg").first).to_be_visible()


def test_a_row_or_a_typed_id_opens_a_user(page, address):
    visit(page, f"{address}/users")
    page.get_by_test_id("stDataFrame").click(position={"x": 60, "y": 85})  # on the id
    expect(page.get_by_role("heading", name=re.compile(r"User \d+ liked"))).to_be_visible()
    page.get_by_role("textbox", name="User id").fill("17")
    page.keyboard.press("Enter")
    expect(page.get_by_role("heading", name="User 17 liked")).to_be_visible()


def test_a_click_on_a_missed_item_counts_while_another_is_ticked(page, address):
    visit(page, f"{address}/misses")
    table, chosen = page.get_by_test_id("stDataFrame").first, []
    for x, row in ((15, 1), (120, 3), (15, 2), (120, 3)):  # the tick box, or the item's cell
        table.click(position={"x": x, "y": 52 + 35 * row})
        settle(page)
        chosen.append(re.search(r"missed-item=(\w+)", page.url)[1])
    assert len(set(chosen)) == 3 and chosen[1] == chosen[3]


def test_the_downloaded_report_tells_the_same_story_offline(page, address, tmp_path):
    visit(page, address)
    verdict = page.locator(".rs-verdict :is(h2, dd)").all_inner_texts()
    downloaded(page, "Download the report").save_as(tmp_path / "report.html")
    errors = []
    page.on("pageerror", errors.append)
    page.context.set_offline(True)
    page.goto((tmp_path / "report.html").as_uri())
    assert len(verdict) == 5 and page.locator(".rs-verdict :is(h2, dd)").all_inner_texts() == verdict
    expect(page.locator(".screen").first).to_contain_text("factors comes first")
    expect(page.locator(".chart .cartesianlayer")).to_have_count(page.locator(".chart").count())
    assert page.locator(".chart").count() >= 6 and not errors
    page.emulate_media(media="print")
    page.set_viewport_size({"width": 726, "height": 1000})  # A4 between the margins
    edges = page.locator("table").evaluate_all("tables => tables.map(table => table.getBoundingClientRect().right)")
    assert max(edges) <= 726


def test_the_persistence_from_clicks_reaches_the_ranking_page(page, address):
    visit(page, f"{address}/policy")
    button = page.get_by_role("button", name=re.compile("Use .* for RBP"))
    persistence = float(button.inner_text().split()[1])
    button.click()
    expect(page.get_by_role("columnheader", name=f"RBP@10 (p {persistence:g})")).to_be_visible()


def test_users_text_stays_text(page, address, tmp_path):
    visit(page, f"{address}/data")
    files = files_of(studies.hostile(tmp_path))
    files["![a](b) www.x.example :red[r] :smile: a@b.example.csv"] = files.pop("all.csv")
    upload(page, files)
    main = page.get_by_test_id("stMain")
    assert "![a](b) www.x.example :red[r] :smile: a@b.example.csv" in main.inner_text().replace("\u2060", "")
    for section, title in (
        (None, "Data"),
        ("For whom?", "One user"),
        ("In service", "Policy"),
        ("Is it better?", "Compare"),
        (None, "Overview"),
    ):
        follow(page, section, title)
        settle(page)
        assert main.locator("img, a[href$='x'], a[href*='.example'], .katex").count() == 0, title
        assert title == "Data" or studies.HOSTILE in main.inner_text()
    assert "<img src=x" in " ".join(main.locator(".ytick").all_text_contents())
