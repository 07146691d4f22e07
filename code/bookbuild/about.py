"""What stands under each result: its evidence, its uses and its citation."""

from collections import defaultdict

from bookbuild.cells import pieces
from bookbuild.checks import Check, Checks
from bookbuild.citation import Citation, permanent_link
from bookbuild.displays import one_line
from bookbuild.hypotheses import Text, unchecked
from bookbuild.markdown import (
    bullets,
    code,
    count,
    div,
    fields,
    layout,
    literal,
    locator,
    series,
)
from bookbuild.outline import Target
from bookbuild.project import Page, Project
from bookbuild.sources import listing_address
from bookbuild.uses import Uses
from bookbuild.wording import Wording
from qmdcheck.document import THEOREM_KINDS, Formula, Place, Result


def _extent(check: Check, labels: list[str]) -> str:
    """As in "exact, 25 instances"."""
    tallies = check.defines | check.holds
    instances = max(tallies[label].instances for label in labels)
    facts = [*check.kinds(labels), count(instances, "instance")]
    if "simulated" in facts and check.detectable:
        facts.append(f"detects an error of {max(check.detectable):.2g}")
    return ", ".join(facts)


class About:
    def __init__(
        self,
        project: Project,
        labels: dict[str, Target],
        checks: Checks,
        wording: Wording,
    ) -> None:
        self.project, self.labels, self.checks = project, labels, checks
        self.wording, self.uses, self.citation = (
            wording,
            Uses(project),
            Citation(project),
        )

        self.text = Text(checks.run, labels)

    def panel(self, page: Page, result: Result) -> str:
        label, target = result.label, self.labels[result.label]
        name = f"{target} ({result.title})" if result.title else str(target)
        is_cited_only = result.kind in ("exm", "exr")
        link = permanent_link(label)
        link = f"{self.project.site_url}/{link}" if self.project.site_url else link
        href = link if self.project.site_url else page.root + link
        own = [check for check in self.checks.supporting(result) if check.page is page]
        has_checks = own or any(c.cell.claim == label for c in self.checks.all)
        body = {
            "Checked": self._checked(page, result),
            "Not checked": bullets(unchecked(page.document, result)),
            "Typo audit": self._audit(result),
            "Hypotheses": self.text.hypotheses(result),
            "Counterexamples": self._counterexamples(result),
            "Refers to" if is_cited_only else "Uses": self._named(self.uses.of(label)),
            "Used by": self._named(self.uses.used_by(label)),
            "Also cited in": self._named(self.uses.cited_in(label)),
            "Rerun": code(f"pytest --claim {label}") if has_checks else "",
            "Source": self._source(page, result),
            "Permanent link": layout("permanent", f"[{literal(link)}]({href})"),
            "BibTeX": code(self.citation.of_result(label, name)),
            "TeX": code("", statement=label),
        }
        purpose = f"Details of {target}: its checks, uses and citation"
        return div(f"Details\n\n{fields(body)}", ".about", name=purpose)

    def _titled(self, label: str) -> str:
        title = self.project.book.results[label].title
        return f"@{label} ({title})" if title else f"@{label}"

    def _named(self, labels: list[str]) -> str:
        return layout("names", bullets(map(self._titled, labels))) if labels else ""

    def _check(self, check: Check) -> str:
        words = literal(self.wording.of(check.name))
        return locator(words, check.piece.anchor, check.page.address)

    def _formula(self, page: Page, result: Result, formula: Formula) -> str:
        name = self._name(result, formula)
        # A link that is all mathematics has no name for a screen reader.
        name = f"the formula {name}" if name.startswith("$") else name
        is_linked = formula.label in self.labels
        return name if is_linked else locator(name, formula.label, page.address)

    def _name(self, result: Result, formula: Formula) -> str:
        """Its number; or else its value, or its place in the statement or the proof."""
        if formula.label in self.labels:
            return f"[-@{formula.label}]"
        if not formula.display and result.kind != "exr":
            return f"${one_line(formula.tex)}$"
        is_stated = result.span.holds(formula.start)
        alike = [
            f
            for f in self.checks.formulas(result)
            if (f.display, result.span.holds(f.start)) == (formula.display, is_stated)
        ]
        noun = "display" if formula.display else "value"
        place = f"{noun} {alike.index(formula) + 1}" if alike[1:] else f"the {noun}"
        if not is_stated:
            place += " of the solution" if result.kind == "exr" else " of the proof"
        return place

    def _checked(self, page: Page, result: Result) -> str:
        """Formulas that the same checks evaluate in the same way share a list."""
        supporting = self.checks.supporting(result)
        groups: dict[tuple[str, str], list[str]] = defaultdict(list)
        for formula in self.checks.formulas(result):
            label = formula.label
            holding = [check for check in supporting if label in check.holds]
            using = holding or [check for check in supporting if label in check.defines]
            if using:
                how = "evaluated by" if holding else "used as a definition by"
            elif formula.argued:
                how = "argued, and evaluated by no check"
            else:
                how = "evaluated only in a counterexample"
            listed = bullets(
                f"{self._check(c)} [({_extent(c, [label])})]{{.book-aside}}"
                for c in using
            )
            groups[how, listed].append(self._formula(page, result, formula))
        blocks = [
            f"{series(names)}: {how}\n\n{listed}"
            for (how, listed), names in groups.items()
        ]
        if "assumed" in result.classes:
            blocks.insert(0, "The book assumes this result, and does not prove it.")
        elif not blocks:
            blocks.append(
                "It has no display or labelled value for a check to evaluate."
            )
        blocks.append(self.text.inline(result))
        near = [
            self._check(check)
            for check in self.checks.all
            if check.cell.claim == result.label
            and check not in (*supporting, *self.checks.against(result))
        ]
        if near:
            blocks.append(f"Other checks that follow it:\n\n{bullets(near)}")
        return "\n\n".join(blocks)

    def _audit(self, result: Result) -> str:
        places = {
            "displays and labelled values": self.checks.slips(result),
            "hypotheses and other formulas": self.text.slips(result),
        }
        counts = [
            f"{slips.caught:,} of {slips.caught + slips.missed:,} in its {place}"
            for place, slips in places.items()
            if slips.caught + slips.missed
        ]
        return series(counts) and (
            "Of the single slips that change the meaning and break no shape, the "
            f"checks catch {series(counts)}. They read no sentences."
        )

    def _counterexamples(self, result: Result) -> str:
        if result.kind not in THEOREM_KINDS:
            return ""
        page, items, shown = self.project.page_of(result.label), [], set()
        for check in self.checks.against(result):
            false = [f for f in self.checks.formulas(result) if f.label in check.fails]
            names = series([self._formula(page, result, formula) for formula in false])
            claim = check.cell.claim
            if claim in self.project.book.results and claim != result.label:
                shown.add(claim)
                opening = f"{self._titled(claim)}: the check"
            else:
                opening = "The check"
            items.append(f"{opening} “{self._check(check)}” finds {names} false.")
        items += [
            f"{self._titled(label)} refers to it."
            for label in self.uses.counterexamples(result.label)
            if label not in shown
        ]
        return bullets(items)

    def _source(self, page: Page, result: Result) -> str:
        def link(place: Place) -> str:
            address = f"{page.root}{listing_address(place.file)}#L{place.line}"
            return f"[{literal(str(place))}](<{address}>)"

        places = [result.place, *(proof.place for proof in result.proofs)]
        return ", ".join(map(link, places))

    def shown_check(self, result: Result, *, for_web: bool) -> str:
        """The open check, under a line that says what it evaluated."""
        check, page = (
            self.checks.shown[result.label],
            self.project.page_of(result.label),
        )
        held = [f for f in self.checks.formulas(result) if f.label in check.holds]
        held = [f for f in held if result.span.holds(f.start)] or held
        caption = f"A check of @{result.label}"
        if held:
            names = series([self._name(result, formula) for formula in held])
            extent = _extent(check, [formula.label for formula in held])
            caption += f". It evaluates {names}: {extent}"
        helpers = [
            locator(f"`{name}`", piece.anchor, page.address)
            for cell in page.document.cells
            if cell.role in ("check", "setup") and for_web
            for piece in pieces(cell)
            for name in sorted(piece.defines & check.piece.calls)
        ]
        caption += f". It calls {series(helpers)}." if helpers else "."
        first = next(n for n, shown in self.checks.shown.items() if shown is check)
        listing = check.piece.markdown(anchored=for_web and first == result.label)
        return layout("shown-check", f"{layout('check-caption', caption)}\n\n{listing}")
