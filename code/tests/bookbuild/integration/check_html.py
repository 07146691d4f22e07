"""The HTML book in `_book/`, read by headless Chromium."""

import functools
import os
import re
import shutil
import threading
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect, sync_playwright

from bookbuild.site import dead_links

ROOT = Path(__file__).parents[4]
SITE = Path(os.environ.get("BOOK_SITE", ROOT / "_book"))
PAGES = ["index.html", *sorted(f"chapters/{p.name}" for p in SITE.glob("chapters/*"))]
CHAPTER = "chapters/02-cramer-rao.html"
UNFOLD = "document.querySelectorAll('details').forEach(fold => fold.open = true)"
TWO_FRAMES = "new Promise(r => requestAnimationFrame(() => requestAnimationFrame(r)))"


class QuietHandler(SimpleHTTPRequestHandler):
    def log_message(self, *arguments):
        pass


@pytest.fixture(scope="module")
def origin():
    assert (SITE / "index.html").exists(), "run `make book` first"
    handler = functools.partial(QuietHandler, directory=SITE)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/"
        server.shutdown()


@pytest.fixture(scope="module")
def browser():
    found = map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))
    program = next(filter(None, found), None)
    assert program, "install Chromium, and put it on PATH"
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture
def visit(browser, origin):
    """Opens a page. The test fails on any error or any request that leaves the site."""
    faults, contexts = [], []

    def refuse(route):
        faults.append(f"a request to {route.request.url}")
        route.abort()

    def open_page(path, *, width=1400, scheme="light"):
        size = {"width": width, "height": 900}
        contexts.append(browser.new_context(viewport=size, color_scheme=scheme))
        page = contexts[-1].new_page()
        page.set_default_timeout(120_000)
        page.route(lambda url: not url.startswith(origin), refuse)
        page.on("console", lambda m: m.type == "error" and faults.append(m.text))
        page.on("pageerror", lambda error: faults.append(str(error)))
        page.goto(origin + path)
        page.wait_for_url(lambda url: "/result/" not in url)
        page.evaluate("MathJax.startup.promise")
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert faults == []


def serious_violations(page):
    # The glyphs of formulas are hidden from screen readers, and slow Axe down.
    result = Axe().run(page, context={"exclude": ["mjx-container > *"]})
    return [
        (violation["id"], [node["html"][:160] for node in violation["nodes"][:3]])
        for violation in result.response["violations"]
        if violation["impact"] in ("serious", "critical")
    ]


def test_no_link_is_dead():
    assert dead_links(SITE) == []


def test_a_reference_to_a_section_has_the_number_of_its_heading():
    html = "".join((SITE / path).read_text(encoding="utf-8") for path in PAGES)
    headings = dict(
        re.findall(r'<section id="([\w-]+)"[^>]* data-number="(.+?)"', html)
    )
    references = re.findall(r'#([\w-]+)" class="quarto-xref">Section&nbsp;(.+?)<', html)
    assert references
    assert [(label, headings[label]) for label, _ in references] == references


@pytest.mark.parametrize("path", PAGES)
def test_a_page_is_typeset_accessible_and_fits_a_phone(visit, path):
    page = visit(path)
    page.evaluate(UNFOLD)
    assert page.locator("mjx-merror").all_text_contents() == []
    left_over = page.evaluate(r"""() => {
        const text = document.querySelector('main').cloneNode(true);
        text.querySelectorAll('pre, code, mjx-container').forEach(e => e.remove());
        return text.textContent.match(/.{0,30}(\\[a-z(]|\$|:::|\{[#.]|@\w+-).{0,30}/g);
    }""")
    assert left_over is None
    assert serious_violations(page) == []
    page.set_viewport_size({"width": 360, "height": 740})
    page.evaluate(TWO_FRAMES)
    assert page.evaluate("document.documentElement.scrollWidth") <= 360


@pytest.mark.parametrize(
    ("path", "width"),
    [
        (CHAPTER, 360),
        ("chapters/08-diagnostics.html", 1400),
        ("chapters/c-evidence.html", 1400),
    ],
)
def test_the_dark_theme_is_accessible_and_reaches_the_figures(visit, path, width):
    page = visit(path, width=width, scheme="dark")
    page.evaluate(UNFOLD)
    assert serious_violations(page) == []
    image = page.locator(".book-figure img").first
    assert "invert" in image.evaluate("image => getComputedStyle(image).filter")


def test_checks_and_solutions_start_folded(visit):
    page = visit(CHAPTER)
    assert page.locator("details.book-check").count() > 0
    assert page.locator("details.book-solution").count() > 0
    assert page.locator("details[open]").count() == 0


def test_a_reference_to_another_page_has_a_typeset_preview(visit):
    page = visit("chapters/citing.html")
    page.locator("a.quarto-xref[href$='#thm-cramer-rao']").hover()
    expect(page.locator(".tippy-box mjx-container").first).to_be_visible(timeout=30_000)


def test_search_finds_a_theorem(visit):
    page = visit("index.html")
    page.locator("#quarto-search input").fill("Cramér")
    found = page.locator(".aa-Panel a[href*='02-cramer-rao']").first
    expect(found).to_be_visible(timeout=30_000)


def test_a_permanent_link_lands_on_its_result(visit):
    page = visit("result/thm-cramer-rao.html")
    expect(page.locator("#thm-cramer-rao")).to_be_in_viewport()


def test_the_pdf_is_linked(visit):
    assert visit(CHAPTER).locator("a[href$='.pdf']").count() == 1


def test_the_contents_show_in_a_page_opened_as_a_file(visit):
    page = visit(CHAPTER).context.browser.new_page()
    page.goto((SITE / CHAPTER).as_uri())
    expect(page.locator("#TOC a").first).to_be_visible()
    page.close()
