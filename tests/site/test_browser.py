"""End-to-end tests of the site: in Chromium, from local files, offline."""

import html
import os
import re
import shutil
import sys
from pathlib import Path
from urllib.parse import unquote, urlsplit

import pandas as pd
import pytest
from matplotlib.figure import Figure
from playwright.sync_api import expect, sync_playwright

from oncobench.errors import UserError
from oncobench.paths import PROJECT
from oncobench.site.building import write_site
from oncobench.site.reference import read_public_api
from oncobench.stats.estimates import Estimate

pytestmark = pytest.mark.xdist_group("browser")
OPEN_RESULTS = PROJECT / "outputs" / "open"
RESAMPLING_PAGE = "05_resampling_comparison/05_resampling_comparison.html"
PHONE_WIDTH = 390
# Without these, Chromium emulates a GPU and starts a renderer process for each page.
BROWSER_OPTIONS = [
    *("--disable-gpu", "--disable-software-rasterizer", "--disable-smooth-scrolling"),
    *("--disable-site-isolation-trials", "--renderer-process-limit=1"),
]
GAIN = Estimate(0.1, 0.05, 0.15)
SIXTH_PAPER_CLAIMS = {
    "first": {
        "central": True,
        "published": "0.12",
        "figure": "figures/gains.png",
        "readings": {"": GAIN},
        "variants": {"with tuning": Estimate(0.02, -0.25, 0.29)},
        "rows": pd.DataFrame({"fold": ["fold A", "fold B"], "gain": [0.075, 0.125]}),
    },
    "second": {"central": True, "rule": "parts"},
    "member": {"part_of": "second", "readings": {"": Estimate(-0.1, -0.15, -0.05)}},
}
# Returns the words of verdicts and of the tally's header that are broken or outside the page.
FIND_BROKEN_WORDS = """() => [...document.querySelectorAll(".verdict, table.table th p")]
  .flatMap(node => [...node.textContent.matchAll(/\\w+/g)].filter(word => {
    const range = new Range();
    range.setStart(node.firstChild, word.index);
    range.setEnd(node.firstChild, word.index + word[0].length);
    const boxes = range.getClientRects();
    return boxes.length !== 1 || (node.closest("table.claims") && boxes[0].right > innerWidth);
  }).map(word => word[0]))"""
# Returns the WCAG contrast ratio of an element's text against the nearest opaque background.
COMPUTE_CONTRAST = """node => {
  const getLuminance = colour => colour.match(/[\\d.]+/g).slice(0, 3).reduce(
    (sum, value, index) => sum + [0.2126, 0.7152, 0.0722][index] * (value / 255) ** 2.2, 0.05);
  const text = getLuminance(getComputedStyle(node).color);
  while (getComputedStyle(node).backgroundColor.startsWith("rgba")) node = node.parentElement;
  const background = getLuminance(getComputedStyle(node).backgroundColor);
  return Math.max(text / background, background / text);
}"""


@pytest.fixture(scope="module")
def site(tmp_path_factory, write_results):
    """Build the published results with a user's sixth paper."""
    results_directory = tmp_path_factory.mktemp("results") / "open"
    shutil.copytree(OPEN_RESULTS, results_directory)
    figure = Figure()
    figure.subplots().plot([0.075, 0.125])
    write_results(results_directory, SIXTH_PAPER_CLAIMS, figure=figure)
    directory = tmp_path_factory.mktemp("site")
    write_site(results_directory, directory)
    return directory


@pytest.fixture(scope="module")
def shared_page():
    executables = filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"]))
    if not (executable := next(executables, None)):
        pytest.skip("There is no Chromium or Chrome, so the site was not tested in a browser.")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=executable, args=BROWSER_OPTIONS)
        yield browser.new_page(offline=True, reduced_motion="reduce")


@pytest.fixture
def open_page(shared_page, site):
    """Return a function that opens a page of the site. Script errors and requests fail the test."""

    def record_error(error):
        errors.append(error)

    def record_network_request(request):
        if request.url.startswith("http"):
            errors.append(request.url)

    def load_page(name, width=1280):
        shared_page.set_viewport_size({"width": width, "height": 800})
        shared_page.goto(f"{site.as_uri()}/{name}")
        return shared_page

    errors = []
    shared_page.on("pageerror", record_error)
    shared_page.on("request", record_network_request)
    yield load_page
    shared_page.remove_listener("pageerror", record_error)
    shared_page.remove_listener("request", record_network_request)
    assert errors == []


def find_attributes(text, names):
    """Return the values of the HTML attributes that match the pattern ``names``."""
    return set(map(html.unescape, re.findall(rf'<\w[^<>]*?\s(?:{names})="([^"]*)"', text)))


def test_links_resolve_to_files_and_anchors(site):
    pages = [path for path in site.rglob("*.html") if "_static" not in path.parts]
    texts = {path: path.read_text(encoding="utf-8") for path in pages}
    anchors = {path: find_attributes(text, "id") for path, text in texts.items()}
    broken = set()
    for path, text in texts.items():
        for link in map(urlsplit, find_attributes(text, "href|src")):
            target = Path(os.path.normpath(path.parent / unquote(link.path))) if link.path else path
            is_missing_anchor = link.fragment and link.fragment not in anchors.get(target, ())
            if not link.scheme and (is_missing_anchor or not target.is_file()):
                broken.add((path.name, link.geturl()))
    assert site / "manual" / "running.html" in pages
    assert broken == set()


def test_notebook_page_links_every_table_and_figure(site):
    for directory in site.glob("[0-9]*"):
        text = (directory / f"{directory.name}.html").read_text(encoding="utf-8")
        files = [*directory.glob("tables/*.csv"), *directory.glob("figures/*.png")]
        assert [
            file for file in files if f'href="{file.parent.name}/{file.name}"' not in text
        ] == []


def test_index_counts_papers_and_opens_with_their_conclusions(open_page):
    page = open_page("index.html")
    expect(page.locator("article p").first).to_contain_text("We reran 6 papers")
    conclusions = page.locator("#what-we-found > ul > li")
    expect(conclusions).to_have_count(6)
    expect(conclusions.last).to_contain_text("Khan 2001: partly stands (exploratory).")
    expect(conclusions.last).not_to_contain_text("substitute")
    expect(page.locator("article img")).to_have_attribute("src", "central_claims.png")
    expect(page.locator(".bd-sidenav a[href^='04_']")).to_contain_text("04")


@pytest.mark.parametrize(
    ("name", "width"),
    [
        ("index.html", PHONE_WIDTH),
        ("claims.html", PHONE_WIDTH),
        ("papers/abbasi.html", 1280),
        ("papers/khan-2001.html", PHONE_WIDTH),
        ("evidence/05_resampling_comparison.html", PHONE_WIDTH),
        (RESAMPLING_PAGE, PHONE_WIDTH),
    ],
)
def test_page_fits_width_with_whole_words_and_legible_figures(open_page, name, width):
    page = open_page(name, width)
    page.locator("article details:not(.hide)").evaluate_all(
        "nodes => nodes.forEach(node => node.open = true)"
    )
    assert page.locator(".verdict, table.table th p").count() > 5
    assert page.evaluate(FIND_BROKEN_WORDS) == []
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    assert page.locator("article").evaluate("node => node.scrollWidth - node.clientWidth") == 0
    images = page.locator("article img").evaluate_all(
        """nodes => nodes.map(node => ({
          scale: node.clientWidth / node.getAttribute("width"),
          overflows: node.clientWidth > node.parentElement.clientWidth + 1,
          hasHint: node.parentElement.previousElementSibling.checkVisibility(),
        }))"""
    )
    for image in images:
        # A 9 pt label is 15 pixels high in the file.
        assert 10.5 <= 15 * image["scale"] <= 15
        assert image["hasHint"] == image["overflows"]


def test_contents_drawer_closes_after_link_is_followed(open_page):
    page = open_page("papers/khan-2001.html", PHONE_WIDTH)
    expect(page.locator("#what-was-hard-to-reproduce")).to_contain_text("*size* is <not> stated")
    page.locator(".secondary-toggle").click()
    drawer = page.locator("#pst-secondary-sidebar-modal")
    drawer.get_by_role("link", name="All claims").click()
    expect(drawer).to_be_hidden()
    expect(page.locator("#all-claims h2")).to_be_in_viewport()


def test_notebook_output_is_legible_in_dark_mode(open_page):
    page = open_page("14_khan/14_khan.html")
    page.evaluate("document.documentElement.dataset.theme = 'dark'")
    for selector in ("figure:has(img) figcaption", "table.claims td", ".verdict"):
        assert page.locator(selector).first.evaluate(COMPUTE_CONTRAST) > 4.5, selector


def test_notebook_links_to_glossary_manual_and_other_notebooks(open_page):
    page = open_page("14_khan/14_khan.html")
    links = page.locator("article p").first.locator("a")
    assert links.evaluate_all("nodes => nodes.map(node => node.getAttribute('href'))") == [
        "../manual/glossary.html#claims",
        "../manual/method.html",
        "../04_ml_vs_dl/04_ml_vs_dl.html",
    ]


def test_search_finds_paper_table(open_page):
    page = open_page("search.html?q=Table 13")
    first = page.locator("ul.search li a").first
    expect(first).to_have_text("Yang and Mirzaei (2024) > Table 13")
    first.click()
    expect(page.locator("#table-13 table")).to_be_in_viewport()


def test_filter_has_words_and_counts_of_tally(open_page):
    page = open_page("claims.html")
    tally = page.locator("table.table")
    groups = tally.locator("th").all_inner_texts()[1:]
    counts = tally.locator("tr:last-child td").all_inner_texts()[1:]
    assert page.locator("select[name=verdict] option").all_inner_texts() == ["All", *groups]
    for group, count in zip(groups, counts, strict=True):
        page.select_option("select[name=verdict]", group)
        expect(page.locator("#ledger > table > tbody:visible")).to_have_count(int(count))


def test_claim_links_to_its_rows_and_filter_persists_after_back(open_page):
    page = open_page("claims.html", PHONE_WIDTH)
    page.select_option("select[name=paper]", "Khan 2001")
    claims = page.locator("#ledger > table > tbody:visible")
    expect(claims).to_have_count(2)
    expect(claims.first.locator(".claim-details")).to_be_hidden()
    claims.first.locator("a").press("Enter")
    evidence = page.locator(".evidence:target")
    expect(evidence.locator("h2")).to_be_in_viewport()
    expect(evidence.locator("table.dataframe tbody tr")).to_have_text(
        ["fold A0.075", "fold B0.125"]
    )
    expect(evidence.locator("table.readings")).to_contain_text("Our variant: with tuning")
    expect(evidence.locator("table.readings")).not_to_contain_text("-0.100")
    expect(evidence.locator("img")).to_have_attribute("src", "../14_khan/figures/gains.png")
    page.go_back()
    expect(claims).to_have_count(2)
    page.select_option("select[name=verdict]", "Inconclusive")
    expect(page.locator(".filters output")).to_have_text("No claim matches both filters.")


def test_compound_claim_links_to_its_parts(open_page):
    page = open_page("papers/khan-2001.html")
    page.locator("#central-claims").get_by_role("link", name="Claim second.").click()
    page.locator(".evidence:target").get_by_role("link", name="Claim member.").click()
    expect(page.locator(".evidence:target table.readings")).to_contain_text("-0.100")


def test_code_is_collapsed_and_expands_by_keyboard(open_page):
    page = open_page("14_khan/14_khan.html")
    code = page.locator(".cell_input").first
    expect(code).to_be_hidden()
    page.locator(".cell summary").first.press("Enter")
    expect(code).to_be_visible()


@pytest.mark.parametrize("section", read_public_api(), ids=lambda section: section.page)
def test_reference_documents_every_name_without_local_paths(site, section):
    text = (site / "reference" / f"{section.page}.html").read_text(encoding="utf-8")
    anchors = {anchor.removeprefix("module-") for anchor in find_attributes(text, "id")}
    assert [path for path in [*section.names, *section.constants] if path not in anchors] == []
    classes = set(" ".join(find_attributes(text, "class")).split())
    assert classes & {"problematic", "system-message", "viewcode-link"} == set()
    assert [path for path in (str(PROJECT), sys.prefix, " at 0x") if path in text] == []


def test_manual_links_to_reference_entry(open_page):
    page = open_page("manual/python.html", PHONE_WIDTH)
    expect(page.locator(".bd-sidenav a", has_text="API reference")).to_have_count(1)
    page.locator("article").get_by_role("link", name="API reference").first.click()
    page.locator("article").get_by_role("link", name="intervals", exact=True).click()
    expect(page.locator("dt:target")).to_contain_text("oncobench.report.figures.intervals")
    assert page.evaluate("document.documentElement.scrollWidth") <= PHONE_WIDTH


def test_write_site_rejects_invalid_directories(tmp_path):
    with pytest.raises(UserError, match="inside"):
        write_site(OPEN_RESULTS, OPEN_RESULTS)
    with pytest.raises(UserError, match="contains no results"):
        write_site(tmp_path, tmp_path / "site")
