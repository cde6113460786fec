"""What a person sees: the report in a browser, and tables and figures in LaTeX."""

import re
import shutil

import pytest
from conftest import HOSTILE, ROOT, run
from playwright.sync_api import sync_playwright

# For each figure, the texts that leave it or that lie on another.
MISPLACED = """() => [...document.querySelectorAll('figure svg')].flatMap(svg => {
    const page = svg.getBoundingClientRect();
    const boxes = [...svg.querySelectorAll('text')]
        .map(text => [text.textContent, text.previousElementSibling.getBoundingClientRect()]);
    const leaves = box => box.left < page.left || box.right > page.right
        || box.top < page.top || box.bottom > page.bottom;
    const meet = (a, b) => a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom;
    return boxes.filter(([, box], i) => leaves(box) || boxes.some(([, other], j) => i != j && meet(box, other)))
        .map(([text]) => text);
})"""

UNFOLD = "document.querySelectorAll('details').forEach(part => part.open = true)"
# The height on the screen of the smallest text in any figure, in CSS pixels.
SMALLEST_TEXT = """() => Math.min(...[...document.querySelectorAll('figure svg')].map(svg =>
    svg.querySelector('text').getAttribute('font-size') * svg.getBoundingClientRect().width / svg.viewBox.baseVal.width
))"""
UNDRAWN_LETTERS = (
    "[...document.querySelectorAll('use')].filter(use => !document.querySelector(use.href.baseVal)).length"
)
LAPTOP, PHONE = {"width": 1280, "height": 720}, {"width": 360, "height": 740}
SHIPPED = ROOT / "results/report.html"


@pytest.fixture
def visit():
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))

        def open_page(path):
            page, requests, errors = browser.new_page(), [], []
            page.on("request", lambda request: requests.append(request.url))
            page.on("console", lambda message: errors.append(message.text))
            page.goto(path.as_uri())
            assert requests == [path.as_uri()] and not errors
            return page

        yield open_page


def letters(text):
    """What survives a PDF's line breaks and ligatures."""
    return re.sub(r"[^a-eghjkm-z]", "", text)


def bottom(page, selector):
    box = page.locator(selector).bounding_box()
    return box["y"] + box["height"]


def test_the_first_screen_has_the_answer(visit):
    page = visit(SHIPPED)
    page.set_viewport_size(LAPTOP)
    assert page.locator("#verdict").inner_text().startswith("No claim and no check failed.")
    assert {"strata", "ties", "risk", "ρ"} <= set(page.locator("#problem dfn").all_inner_texts())
    assert bottom(page, "#verdict") < bottom(page, "#problem") < bottom(page, "#answer") <= LAPTOP["height"]
    shown = page.locator("figure:visible")
    assert [figure.get_attribute("id") for figure in shown.all()] == ["figure-reach", "figure-risk-vs-rate"]
    assert bottom(page, "#figure-risk-vs-rate") < bottom(page, "#claim-rate-dense")
    assert page.locator(".claim .held:visible").count() == 23 and "Rule." not in page.locator("body").inner_text()
    page.locator("#claim-rivals summary").click()
    assert "d²/(tL²): dense" in page.locator("#claim-rivals").inner_text()


def test_a_failure_is_on_a_phones_first_screen(welfare, tmp_path, visit):
    (tmp_path / "a.toml").write_text(
        "estimators = { name = 'plug-in', label = '<b>mine</b>', interval = 'wald' }\n"
        "patterns = 'ties'\ngrid = { d = 64, epsilon = 1, n = 1e6 }"
    )
    welfare("sweep", "a.toml")
    welfare("report", "results/a")
    page = visit(tmp_path / "results/a/report.html")
    page.set_viewport_size(PHONE)
    verdict = page.locator("#verdict").inner_text()
    assert verdict.startswith("1 check failed.") and "The coverage check failed for <b>mine</b>" in verdict
    assert bottom(page, "#verdict") <= PHONE["height"]


def test_the_shipped_figures_have_all_their_letters_in_place(visit):
    page = visit(SHIPPED)
    page.evaluate(UNFOLD)
    assert page.locator("figure:visible").count() >= 14 and page.evaluate(UNDRAWN_LETTERS) == 0
    assert page.evaluate(MISPLACED) == []
    page.evaluate("document.querySelector('figure svg g').setAttribute('transform', 'translate(-99 0)')")
    assert page.evaluate(MISPLACED) != [], "a planted misplacement is found"


def test_a_phone_needs_no_sideways_scroll_and_shrinks_no_figure(welfare, hostile, visit):
    welfare("report", hostile)
    for path in [SHIPPED, hostile / "report.html"]:
        page = visit(path)
        page.set_viewport_size(PHONE)
        page.evaluate(UNFOLD)
        assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]
        assert page.evaluate(SMALLEST_TEXT) >= 9.9, "7.5 points are 10 pixels"


def test_print_unfolds_the_rules_and_keeps_each_figure_with_its_caption(visit, tmp_path):
    page = visit(SHIPPED)
    page.pdf(path=tmp_path / "report.pdf", format="A4")
    sheets = run("pdftotext", "-raw", "report.pdf", "-", cwd=tmp_path).split("\f")
    assert "".join(sheets).count("Rule.") == 23
    for figure in page.locator("figure").all():
        parts = [figure.locator("figcaption"), figure.locator("text").first, figure.locator("text").last]
        texts = [letters(part.text_content()) for part in parts]
        assert any(all(text in letters(sheet) for text in texts) for sheet in sheets), texts


def test_labels_stay_text_in_a_browser(welfare, hostile, visit):
    welfare("report", hostile)
    welfare("figures", hostile)
    page = visit(hostile / "report.html")
    page.evaluate(UNFOLD)
    assert all(label in page.locator("#summary").inner_text() for label in HOSTILE)
    assert page.locator("b, script").count() == 0 and page.evaluate(MISPLACED) == []
    figure = visit(hostile / "figures/risk-vs-rate.svg")
    assert set(HOSTILE) <= {text.strip() for text in figure.locator("text").all_text_contents()}


def test_a_table_and_a_figure_compile(welfare, hostile, tmp_path):
    (tmp_path / "table.tex").write_text(welfare("table", hostile, "--format=latex", "--versus", "=1+1"))
    welfare("figures", hostile, "--format=pdf", "--out=.")
    (tmp_path / "paper.tex").write_text(
        r"\documentclass{article}\usepackage{graphicx}\pdfpagewidth=60cm\begin{document}"
        r"\includegraphics{risk-vs-rate}\newpage\input{table}\end{document}"
    )
    run("pdflatex", "-halt-on-error", "paper.tex", cwd=tmp_path)
    text = run("pdftotext", "paper.pdf", "-", cwd=tmp_path)
    assert "ρ = d²/(tL)" in text and text.count("=1+1") > 2 and text.count("%</b>") > 2
    fonts = run("pdffonts", "risk-vs-rate.pdf", cwd=tmp_path).splitlines()[2:]
    assert fonts and all(line.split()[-5] == "yes" for line in fonts)
