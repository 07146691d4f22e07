"""`printed(label)`: a formula of the book, ready to be evaluated as it is printed."""

import sys
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import lru_cache
from typing import Any

import sympy

from qmdcheck.document import Document, Formula
from qmdcheck.formula import failures
from qmdcheck.formula.bindings import (
    Bindings,
    Definition,
    binding_key,
    definitions,
    plainer_names,
)
from qmdcheck.formula.errors import Fault, FormulaError, NotationFault
from qmdcheck.formula.instance import Instance, as_claims
from qmdcheck.formula.notation import Notation
from qmdcheck.formula.parser import Reading, read
from qmdcheck.formula.verdicts import Verdict
from qmdcheck.run import current_run
from qmdcheck.text.hypotheses import break_alone, hypotheses

LOOSEST_RTOL = 1e-2


class Printed:
    """Printed formulas. Pass one to another's `check` to use it as a definition."""

    def __init__(self, labels: tuple[str, ...]) -> None:
        self.labels, self.run = labels, current_run()

    def check(self, /, *contexts: Any, **quantities: Any) -> None:
        """Assert that every link of every formula holds for these quantities.

        Keywords bind symbols, and each must be used. A positional mapping offers
        further symbols, or terms by their TeX; a positional `printed(...)` is a
        definition. `rtol=` is the relative accuracy of float inputs that come from an
        optimiser or a quadrature, and `at=` substitutes for SymPy symbols last.
        """
        self._run(contexts, quantities)

    def attained(
        self, /, *contexts: Any, link: int | None = None, **quantities: Any
    ) -> None:
        """As `check`, and each weak inequality must be an equality here.

        This is what rejects a bound that is true but too loose. `link` picks one
        inequality of the formula, counting from 1.
        """
        which = slice(None) if link is None else slice(link - 1, link)
        self._run(contexts, quantities, attained=which)

    def fails(self, /, *contexts: Any, **quantities: Any) -> None:
        """Assert that each formula can be evaluated here and is false."""
        self._run(contexts, quantities, expected=False)

    def fails_without(
        self, hypothesis: str, /, *contexts: Any, **quantities: Any
    ) -> None:
        """Assert that `hypothesis` is needed for the formula.

        These quantities must break it, meet the other hypotheses of the result, and
        make the formula false or undefined.
        """
        instance = self._run(contexts, quantities, expected=False, without=hypothesis)
        formula = self.run.formula(self.labels[0])
        break_alone(hypothesis, self.run.book.home_of(formula), formula, instance)

    def rejects(self, wrong: str, /, *contexts: Any, **quantities: Any) -> None:
        """Assert that the formula holds here and that the TeX `wrong` does not."""
        if self.labels[1:]:
            raise TypeError("rejects() compares a wrong form with one formula")
        instance = self._run(contexts, quantities)
        formula = self.run.formula(self.labels[0])
        kind_of = instance.bindings.kinds_with(instance.defined)
        with _reporting(formula, instance, wrong):
            statements = as_claims(read(wrong, formula.notation, kind_of).statements)
            verdict = instance.rewritten(formula.label, statements).judge(statements)
        if verdict.holds:
            reason = "this input does not tell the wrong form from the right"
            verdict = replace(verdict, reason=reason)
        if not verdict.refutes:
            raise _failure(formula, verdict, instance, wrong)

    def _run(
        self,
        contexts: tuple[Any, ...],
        quantities: dict[str, Any],
        *,
        expected: bool = True,
        attained: slice | None = None,
        without: str | None = None,
    ) -> Instance:
        checked = list(map(self.run.formula, self.labels))
        defining = [
            self.run.formula(label)
            for context in contexts
            if isinstance(context, Printed)
            for label in context.labels
        ]
        mappings = [c for c in contexts if not isinstance(c, Printed)]
        with _reporting(checked[0]):
            bindings = _bindings(mappings, quantities, checked[0].notation)
        readings = _readings(checked, defining, bindings)
        claims = {label: _claims(r.statements) for label, r in readings.items()}
        with _reporting(checked[0]):
            instance = Instance(
                {formula.label: claims[formula.label] for formula in checked},
                {formula.label: claims[formula.label] for formula in defining},
                bindings,
                expected,
                attained,
                readings,
                without,
                _calling_line(),
            )
            _refuse_one_value(instance)
        for formula in checked:
            with _reporting(formula, instance):
                verdict = instance.judge(claims[formula.label])
            if verdict.holds and not expected:
                reason = "it holds here, so this is no counterexample"
                verdict = replace(verdict, reason=reason)
            if not instance.passes(verdict):
                raise _failure(formula, verdict, instance)
            instance.verdicts[formula.label] = verdict
        _spare_text_symbols(instance, checked[0], self.run.book.home_of(checked[0]))
        if unused := instance.unused():
            with _reporting(checked[0]):
                raise NotationFault(
                    f"bound but unused: {', '.join(unused)}. `qmdcheck read` shows the "
                    "names that the formula uses"
                )
        if not self.run.audited:
            instance.forget()
        self.run.instances.append(instance)
        return instance


_claims = lru_cache(maxsize=4096)(as_claims)


def _calling_line() -> tuple[str, int]:
    frame: Any = sys._getframe()
    while frame.f_code.co_filename == __file__:
        frame = frame.f_back
    return frame.f_code.co_filename, frame.f_lineno


def _refuse_one_value(instance: Instance) -> None:
    """Two sides that are bound to one and the same object cannot disagree."""
    bound = instance.bindings.quantities
    for statements in instance.checked.values():
        for chain in (s for s in statements if s.op == "chain" and len(s.args) == 3):
            a, b = (bound.get(side.bare().binding) for side in chain.args[::2])
            is_plain = a is None or isinstance(a, int | sympy.Basic)
            if a is b and not is_plain and chain.args[0].key != chain.args[2].key:
                raise NotationFault(
                    "both sides are bound to one value, so the check cannot fail: "
                    "compute each side from its own definition",
                    chain.start,
                )


def _spare_text_symbols(instance: Instance, formula: Formula, home: Document) -> None:
    """A keyword need not occur in the formula if the text of its result prints it."""
    required = instance.bindings.required
    if not required.keys() <= instance.mentions.keys:
        for key in (required.keys() - instance.mentions.keys) & _symbols(
            home, formula.owner
        ):
            del required[key]


@lru_cache(maxsize=256)
def _symbols(document: Document, owner: str) -> set[str]:
    """The keys of the terms in a result's inline formulas and hypotheses."""
    own = (each for each in hypotheses(document).values() if each.owner == owner)
    found = {name for hypothesis in own for name in hypothesis.bindings}
    for formula in document.formulas:
        if (
            formula.owner == owner
            and not formula.display
            and formula.label[:4] != "val-"
        ):
            with suppress(NotationFault):
                statements = read(formula.tex, formula.notation).statements
                found |= {node.binding for s in statements for node in s.walk()}
    return found | {other for name in found for other in plainer_names(name)}


def _bindings(
    contexts: list[Any], quantities: dict[str, Any], notation: Notation
) -> Bindings:
    rtol, at = quantities.pop("rtol", None), quantities.pop("at", None)
    quoted = quantities.pop("quoted", ())
    if not isinstance(quoted, list | tuple):
        raise TypeError(f"quoted= takes a list of values, not {quoted!r}")
    if rtol is not None and not 0 < rtol <= LOOSEST_RTOL:
        raise ValueError(f"rtol={rtol} must lie in (0, {LOOSEST_RTOL}]")
    offered: dict[str, Any] = {}
    for context in contexts:
        if not isinstance(context, Mapping):
            raise TypeError(f"expected a mapping or a printed(...), not {context!r}")
        offered.update(context)
    offered |= quantities
    spelling = {binding_key(name, notation): name for name in offered}
    bound = {key: offered[name] for key, name in spelling.items()}
    required = {binding_key(name, notation): name for name in quantities}
    return Bindings(bound, required, rtol, at, tuple(quoted), spelling)


def _readings(
    checked: list[Formula], defining: list[Formula], bindings: Bindings
) -> dict[str, Reading]:
    """Each formula, read in the light of the bindings and of the definitions."""
    defined: dict[str, Definition] = {}
    readings = {}
    for formulas in (defining, [*defining, *checked]):
        kind_of = bindings.kinds_with(dict(defined))
        for formula in formulas:
            with _reporting(formula):
                readings[formula.label] = read(formula.tex, formula.notation, kind_of)
        for formula in defining:
            defined |= definitions(formula.label, readings[formula.label].statements)
    statements = (s for reading in readings.values() for s in reading.statements)
    bindings.adopt_spellings(tuple(statements), defined)
    return readings


def _error(
    formula: Formula,
    message: str,
    offset: int | None,
    lines: Iterable[str],
    wrong: str | None,
) -> FormulaError:
    if offset is None or wrong is not None:
        offset = len(formula.tex) - len(formula.tex.lstrip())
    head = f"{formula.place_at(offset)}: {formula.label}: {message}"
    shown = f"formula: {failures.one_line(wrong or formula.tex)}"
    return FormulaError("\n  ".join([head, shown, *lines]))


def _failure(
    formula: Formula, verdict: Verdict, instance: Instance, wrong: str | None = None
) -> FormulaError:
    lines = [
        *failures.link_lines(verdict, wrong or formula.tex),
        *failures.input_lines(instance),
        failures.remedy(verdict),
    ]
    return _error(formula, verdict.reason, verdict.offset, lines, wrong)


@contextmanager
def _reporting(
    formula: Formula, instance: Instance | None = None, wrong: str | None = None
) -> Iterator[None]:
    """Turn a fault into a failure at the formula's own file and line."""
    try:
        yield
    except Fault as fault:
        lines = failures.input_lines(instance) if instance else ()
        raise _error(formula, str(fault), fault.offset, lines, wrong) from None


def in_text(*contexts: Any, **quantities: Any) -> None:
    """Offer quantities to the inline formulas and numbers of this cell's result.

    It takes what `check` takes. `quoted=[…]` lists values that the text prints without
    naming them. The test fails if it confirms no claim of the text.
    """
    run = current_run()
    home = run.book.document_at(run.near) if run.near else None
    defining = [
        run.formula(n) for c in contexts if isinstance(c, Printed) for n in c.labels
    ]
    mappings = [c for c in contexts if not isinstance(c, Printed)]
    try:
        bindings = _bindings(
            mappings, quantities, home.notation if home else Notation()
        )
    except NotationFault as fault:
        raise FormulaError(f"in_text: {fault}") from None
    readings = _readings([], defining, bindings)
    claims = {label: _claims(reading.statements) for label, reading in readings.items()}
    run.offers.append(Instance({}, claims, bindings, call=_calling_line()))


def printed(label: str, /, *more: str) -> Printed:
    """The displays `{#eq-…}` or inline values `[$…$]{#val-…}` with these labels."""
    return Printed((label, *more))
