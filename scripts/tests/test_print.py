"""What a person sees: the report in a browser, and tables and figures in LaTeX."""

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


def test_the_shipped_report(visit):
    page = visit(ROOT / "results/report.html")
    assert page.locator("table").first.locator("thead").inner_text().split() == ["Claim", "Evidence", "Verdict"]
    assert page.locator("figure").count() >= 14 and page.locator(".failed").count() == 0
    assert page.evaluate(MISPLACED) == []
    page.evaluate("document.querySelector('figure svg g').setAttribute('transform', 'translate(-99 0)')")
    assert page.evaluate(MISPLACED) != [], "a planted misplacement is found"
    page.set_viewport_size({"width": 420, "height": 800})
    assert page.evaluate("document.documentElement.scrollWidth") <= 420


def test_labels_stay_text_in_a_browser(welfare, hostile, visit):
    welfare("report", hostile)
    welfare("figures", hostile)
    page = visit(hostile / "report.html")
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
    assert "minimax rate, ρ(t, d)" in text and text.count("=1+1") > 2 and text.count("%</b>") > 2
    fonts = run("pdffonts", "risk-vs-rate.pdf", cwd=tmp_path).splitlines()[2:]
    assert fonts and all(line.split()[-5] == "yes" for line in fonts)
