"""Hypotheses, `[$p \\ge 3$]{#hyp-x}`, and whether each holds on a check's values."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import lru_cache

from qmdcheck.audit.slips import STRICTNESS
from qmdcheck.document import Document, Formula, Place
from qmdcheck.formula import failures
from qmdcheck.formula.errors import Fault, FormulaError, NotationFault
from qmdcheck.formula.instance import Instance
from qmdcheck.formula.notation import Notation
from qmdcheck.formula.parser import parse, read
from qmdcheck.formula.relations import STRICT
from qmdcheck.formula.tree import STATEMENTS, Node
from qmdcheck.formula.verdicts import HOLDS, Truth, Verdict, all_of
from qmdcheck.settings import suggestion
from qmdcheck.text.spans import MarkedSpan, marked_spans, without_formulas
from qmdcheck.text.words.about import About
from qmdcheck.text.words.matrices import PROPERTIES
from qmdcheck.text.words.vocabulary import PREPOSITIONS, SUBJECTS, WORDS, words_of

# A symbol after a preposition says where the property holds, and is not its subject.
_SETTING = re.compile(
    rf"\b({'|'.join(PREPOSITIONS)})\s+(?:(?:every|each|all|of|the)\s+)*\$$"
)
_NAMED = re.compile(rf"(?:\b({'|'.join(PREPOSITIONS)})\s+)?(\w+)")
Terms = tuple[tuple[str, str], ...]


@dataclass(frozen=True)
class Hypothesis:
    """`relations` must hold, and its subjects have each of `properties`.

    `terms` are the other formulas that it prints, and `names` the bindings that it
    only implies: each with its preposition, or with none if it is a subject. One that
    is `in_words` is not evaluated. `instead` is what would do in its place,
    if it is only convenient. `conclusions` are the formulas that need it (by default,
    all in its result).
    """

    label: str
    text: str
    place: Place
    owner: str
    notation: Notation
    relations: tuple[str, ...]
    terms: Terms
    names: Terms
    properties: tuple[str, ...]
    in_words: bool
    instead: str | None
    conclusions: tuple[str, ...]
    fault: str | None = None

    @property
    def is_algebraic(self) -> bool:
        """Whether it needs only numbers and matrices, as its conclusion does."""
        return not self.names and set(self.properties) <= PROPERTIES.keys()

    @property
    def bindings(self) -> set[str]:
        """What a check may bind for it, beyond the symbols that it prints."""
        return {name for _, name in self.names} | set(map(_test_name, self.properties))

    def bears_on(self, label: str) -> bool:
        return not self.conclusions or label in self.conclusions

    def verdict(self, instance: Instance) -> Verdict:
        """Raises `NotationFault` if the check leaves one of its symbols unbound."""
        kind_of = instance.bindings.kinds_with(instance.defined)
        statements = lambda tex: read(tex, self.notation, kind_of).statements
        relations = tuple(s for tex in self.relations for s in statements(tex))
        terms = [
            (p, node) for p, tex in self.terms for node in _listed(statements(tex))
        ]
        terms += [(p, Node("symbol", (), 0, 0, name)) for p, name in self.names]
        probe = instance.turned_to({self.label: (*relations, *(n for _, n in terms))})
        subjects = tuple(node for preposition, node in terms if not preposition)
        about = About(probe, subjects, dict(terms))
        verdicts = [_has(about, word) for word in self.properties]
        return all_of([probe.judge(relations), *verdicts])

    def failure(self, cause: str, instance: Instance, remedy: str) -> FormulaError:
        head = f"{self.place}: {self.label}: {cause}"
        lines = [f"hypothesis: {self.text}", *failures.input_lines(instance)]
        return FormulaError("\n  ".join([head, *lines, f"remedy: {remedy}"]))

    def weakened(self) -> Iterator[tuple[str, "Hypothesis"]]:
        """Each slip that would ask for less, by name."""
        for word in self.properties:
            rest = tuple(other for other in self.properties if other != word)
            weaker = WORDS[word].weaker if word in WORDS else ()
            for other in weaker:
                name = f"hypothesis: {other} for {word}"
                yield name, replace(self, properties=(*rest, other))
            if not weaker and (rest or self.relations):
                yield f"hypothesis: {word} lost", replace(self, properties=rest)
        for tex in self.relations:
            rest = tuple(other for other in self.relations if other != tex)
            for chain in parse(tex, self.notation):
                for node, text in _relaxations(chain) if chain.op == "chain" else ():
                    edited = tex[: node.start] + text + tex[node.end :]
                    yield (
                        f"hypothesis: {edited}",
                        replace(self, relations=(*rest, edited)),
                    )


def _relaxations(chain: Node) -> Iterator[tuple[Node, str]]:
    for left, relation, right in chain.links():
        if relation.text in STRICT:
            yield relation, STRICTNESS[relation.text]
        if relation.text in ("<", "le", ">", "ge"):
            rises = 1 if relation.text in ("<", "le") else -1
            for side, step in ((left, -rises), (right, rises)):
                if side.op == "number" and side.text.isdigit():
                    yield side, str(int(side.text) + step)


def _listed(statements: tuple[Node, ...]) -> tuple[Node, ...]:
    """The terms of a formula, or Y for Y_1, …, Y_n."""
    nodes = [node for statement in statements for node in statement.walk()]
    if any(node.op == "dots" for node in nodes):
        return tuple(node.args[0] for node in nodes if node.op == "index")[:1]
    return statements


def _test_name(word: str) -> str:
    return re.sub(r"\W", "_", word)


def _has(about: About, word: str) -> Verdict:
    """A check may bind a test of its own to any word."""
    own = about.probe.bindings.quantities.get(_test_name(word))
    if not callable(own) and word not in WORDS:
        raise NotationFault(f'the check binds no test to the words "{word}"')
    try:
        found = own(*about.things) if callable(own) else WORDS[word].test(about)
    except NotationFault:
        raise
    except Fault as fault:
        return Verdict.of_fault(fault, 0)
    except (TypeError, ValueError, AttributeError, NotImplementedError) as error:
        return Verdict(Truth.UNDECIDED, f'"{word}" cannot be tested: {error}')
    if found is None:
        return Verdict(Truth.UNDECIDED, f"it may be {word}")
    return HOLDS if found else Verdict(Truth.FALSE, f"it is not {word}")


def _is_relation(tex: str, notation: Notation) -> bool:
    try:
        return any(statement.op in STATEMENTS for statement in parse(tex, notation))
    except NotationFault:
        return True


def _hypothesis(document: Document, words: str, span: MarkedSpan) -> Hypothesis:
    formulas = [f for f in document.formulas if span.holds(f.start)]
    notation = formulas[0].notation if formulas else document.notation
    relations = tuple(f.tex for f in formulas if _is_relation(f.tex, notation))
    text = words[span.start : span.end]
    properties = words_of(text)
    terms = tuple(
        ("".join(_SETTING.findall(words, span.start, f.start)), f.tex)
        for f in formulas
        if properties and f.tex not in relations
    )
    names = tuple(_NAMED.findall(span.attributes.get("of", "")))
    if properties and all(preposition for preposition, _ in (*terms, *names)):
        names += tuple(("", noun) for noun in text.split() if noun in SUBJECTS)[:1]
    in_words, fault = "words" in span.classes, None
    if not in_words and not (relations or properties):
        fault = "it has no relation, and names no property"
    elif not in_words and properties and all(p for p, _ in (*terms, *names)):
        fault = f'"{properties[0]}" has no subject, which of="…" could name'
    owners = [r.label for r in document.results if r.span.holds(span.start)]
    return Hypothesis(
        span.id,
        " ".join(document.prose[span.start : span.end].split()),
        document.place_at(span.start),
        "".join(owners[-1:]),
        notation,
        relations,
        terms,
        names,
        properties,
        in_words,
        span.attributes.get("convenient"),
        tuple(span.attributes.get("for", "").split()),
        fault,
    )


@lru_cache(maxsize=32)
def hypotheses(document: Document) -> dict[str, Hypothesis]:
    if "#hyp-" not in document.prose:
        return {}
    words = without_formulas(document)
    spans = (span for span in marked_spans(words) if span.id.startswith("hyp-"))
    return {span.id: _hypothesis(document, words, span) for span in spans}


def break_alone(
    label: str, document: Document, conclusion: Formula, instance: Instance
) -> None:
    """Raise `FormulaError` unless the instance breaks this hypothesis and no other."""
    known = hypotheses(document)
    if label not in known:
        hint = suggestion(label, known)
        raise FormulaError(f"{document.name} has no hypothesis {label}{hint}")
    for hypothesis in known.values():
        is_own = hypothesis.owner == conclusion.owner
        is_other = is_own and hypothesis.bears_on(conclusion.written)
        if hypothesis.in_words or not (hypothesis.label == label or is_other):
            continue
        if hypothesis.fault:
            remedy = "reword it, or give it the class .words"
            raise hypothesis.failure(hypothesis.fault, instance, remedy)
        must_decide = hypothesis.label == label or hypothesis.is_algebraic
        try:
            verdict = hypothesis.verdict(instance)
        except NotationFault as fault:
            if not must_decide:
                continue
            remedy = "bind what the hypothesis speaks of, or give it the class .words"
            raise hypothesis.failure(str(fault), instance, remedy) from None
        if hypothesis.label == label and not verdict.refutes:
            cause = f"it {verdict.truth.value} on its counterexample"
            cause += f": {verdict.reason}" * bool(verdict.reason)
            raise hypothesis.failure(cause, instance, "correct the hypothesis")
        is_broken = not verdict.holds if must_decide else verdict.is_false
        if hypothesis.label != label and is_broken:
            cause = f"it {verdict.truth.value} on the counterexample to {label}"
            raise hypothesis.failure(cause, instance, f"break {label} alone")
