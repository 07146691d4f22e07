"""The PDF in `_book/`, read by Poppler."""

import os
import re
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[4]
PDF = Path(os.environ.get("BOOK_SITE", ROOT / "_book")) / "likelihood-curvature.pdf"
# In points. Punctuation may hang a little into the margin.
LEFT, RIGHT, BOTTOM, OVERHANG = 0.8 * 72, 6.2 * 72, 9.7 * 72, 4
WORD = re.compile(r'<word xMin="(.+?)" yMin=".+?" xMax="(.+?)" yMax="(.+?)">(.*?)<')


def poppler(*command):
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout


@pytest.fixture(scope="module")
def pages():
    return poppler("pdftotext", "-layout", PDF, "-").split("\f")


def test_nothing_leaves_the_text_block():
    boxes = poppler("pdftotext", "-bbox", PDF, "-").split("<page ")[1:]
    assert boxes
    assert [
        (number, word)
        for number, page in enumerate(boxes, start=1)
        for left, right, bottom, word in WORD.findall(page)
        if float(left) < LEFT - OVERHANG
        or float(right) > RIGHT + OVERHANG
        or float(bottom) > BOTTOM
    ] == []


def test_every_figure_is_a_vector():
    assert poppler("pdfimages", "-list", PDF).splitlines()[2:] == []


def test_the_main_formulas_fill_one_page(pages):
    def opening(title):
        heading = re.compile(rf"(?i)^\s*appendix \w\s+{title}")
        return next(n for n, page in enumerate(pages) if heading.match(page))

    assert opening("The evidence") - opening("The main formulas") == 1


def test_it_has_bookmarks():
    outline = poppler("pdftohtml", "-xml", "-stdout", "-i", "-l", "1", PDF)
    titles = re.findall(r'<item page="\d+">(.*?)</item>', outline)
    assert {"Solutions", "The checks", "References", "Index"} <= set(titles)
