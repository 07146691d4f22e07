"""What the HTML book offers under each result, to a sceptic and to a citer."""

import re
from html import unescape

import pybtex
import pytest
from playwright.sync_api import expect

from qmdcheck.document import THEOREM_KINDS

CHAPTER = "chapters/02-cramer-rao.html"


@pytest.fixture(scope="module")
def page(visit_for_module):
    return visit_for_module(CHAPTER)


@pytest.fixture(scope="module")
def html(site, project):
    return "".join((site / p.address).read_text("utf-8") for p in project.pages)


def field(page, label, name):
    panel = page.locator(f"#{label} + details.book-about")
    if panel.get_attribute("open") is None:
        panel.locator("summary").click()
    return panel.locator(f"dt:text-is('{name}') + dd")


def test_a_proof_follows_its_theorem_and_only_one_check_is_open(page):
    assert page.locator("details[open]").count() == 0
    theorem = page.locator("#thm-cramer-rao").bounding_box()
    proof = page.locator("#thm-cramer-rao ~ .book-proof").first.bounding_box()
    assert proof["y"] - theorem["y"] - theorem["height"] < 50
    shown = page.locator("#thm-cramer-rao ~ .book-shown-check").first
    expect(shown).to_contain_text('"eq-cramer-rao"')


def test_every_result_has_one_control_and_every_theorem_an_open_check(html, project):
    results = project.book.results
    assert html.count('<details class="book-about">') == len(results)
    shown = re.findall(r'A check of <a href="[^"]*#([\w-]+)"', html)
    proved = [n for n, r in results.items() if r.kind in THEOREM_KINDS and r.proved]
    assert set(proved) <= set(shown) and len(shown) == len(set(shown))


def test_each_check_of_a_formula_is_a_link_to_its_code(page):
    links = field(page, "thm-cramer-rao", "Checked").locator("a[href*='#check-']")
    assert links.count() > 3
    for target in {link.evaluate("link => link.hash") for link in links.all()}:
        links.and_(page.locator(f"[href$='{target}']")).first.click()
        expect(page.locator(target)).to_be_in_viewport()
        expect(page.locator(target)).to_contain_text(f"def {target[7:]}(")


def test_a_counterexample_is_listed_and_is_no_support(page):
    oracle = "a[href$='#check-test_an_oracle_breaks_the_bound']"
    counterexamples = field(page, "thm-cramer-rao", "Counterexamples")
    assert counterexamples.locator(oracle).count() == 1
    assert counterexamples.locator("a[href$='#exm-not-a-statistic']").count() == 1
    assert field(page, "thm-cramer-rao", "Checked").locator(oracle).count() == 0


def test_each_hypothesis_is_listed_with_its_counterexample_or_its_substitute(visit):
    page = visit("chapters/12-shrinkage.html")
    stein = field(page, "thm-stein-identity", "Hypotheses")
    continuity = stein.locator("li", has_text="absolutely continuous")
    expect(continuity).to_contain_text("” is needed")
    assert continuity.locator("a[href*='#exm-']").count() > 0
    expect(field(page, "prp-poisson-identity", "Hypotheses")).to_contain_text(
        "convenient"
    )


def test_what_no_check_evaluates_is_said_at_the_result_and_in_the_appendix(visit):
    page = visit("chapters/18-statistical-curvature.html")
    expect(field(page, "thm-cox-snell", "Hypotheses")).to_contain_text(
        "“finitely many outcomes” (not evaluated)"
    )
    pair = "the model for the pair is regular"
    page = visit("chapters/01-information.html")
    expect(field(page, "thm-additivity", "Not checked")).to_contain_text(pair)
    listed = visit("chapters/c-evidence.html").locator("li", has_text=pair)
    assert listed.locator("a[href$='#thm-additivity']").count() == 1


def test_uses_and_used_by_are_links_both_ways(page):
    uses = field(page, "cor-unbiased-bound", "Uses")
    assert uses.locator("a[href$='#thm-cramer-rao']").count() == 1
    users = field(page, "thm-cramer-rao", "Used by")
    assert users.locator("a[href$='#cor-unbiased-bound']").count() == 1


def test_the_command_the_link_and_the_tex_are_copied(page, stated):
    def copied(name):
        field(page, "thm-cramer-rao", name).locator(".book-copy").click()
        return page.evaluate("navigator.clipboard.readText()")

    assert copied("Rerun") == "pytest --claim thm-cramer-rao"
    assert re.fullmatch(
        r"https?://.*/result/thm-cramer-rao.html", copied("Permanent link")
    )
    tex = copied("TeX")
    assert tex.startswith(r"\begin{theorem}") and tex.endswith(r"\end{theorem}")
    assert [formula for formula in stated if formula not in tex] == []
    assert not re.search(r"\\E\b|@", tex)


@pytest.mark.parametrize("style", ["plain", "alpha"])
def test_a_standard_style_accepts_every_bibtex_entry(html, project, style):
    text = unescape(re.sub("<[^>]+>", "", html))
    entries = re.findall(r"@misc\{.*?\n\}", text, re.DOTALL)
    assert len(entries) == len(project.book.results) + 1
    assert [entry for entry in entries if not entry.isascii()] == []
    formatted = pybtex.PybtexEngine().format_from_string(
        "\n".join(entries), style, output_backend="plaintext"
    )
    assert formatted.count(f"dition {project.version}") == len(entries)


def test_the_title_of_a_fold_keeps_the_capitals_of_names(html):
    titles = " ".join(re.findall(r"<summary>\s*Check: (.*?)\s*</summary>", html))
    assert "Stein" in titles
    assert not re.search(r"\b(steins?|cramer|tweedies?|jeffreys|bayes)\b", titles)


def test_the_colophon_and_the_appendix_give_the_same_totals(visit):
    appendix = visit("chapters/c-evidence.html")
    rows = appendix.locator("#sec-evidence-totals > .book-tabular tbody tr")
    totals = dict(row.strip().rsplit(None, 1) for row in rows.all_inner_texts())
    colophon = visit("chapters/colophon.html").locator("main").inner_text()
    for phrase in (
        f"All {totals['Checks passed']} checks",
        f"Of the {totals['Displayed formulas']} displayed",
        f"they evaluate {totals['evaluated as printed']} and",
        f"use {totals['definitions, used as printed']} as",
        f"made {totals['Slips made']} single",
    ):
        assert phrase in colophon
