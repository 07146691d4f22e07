"""Each word of a hypothesis, its test, and the words that would ask for less."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

import sympy

from qmdcheck.formula.values import Kind, Value, lift, numeric
from qmdcheck.text.words import functions, sets, variables
from qmdcheck.text.words.about import About
from qmdcheck.text.words.matrices import PROPERTIES

Test = Callable[[About], bool | None]
PREPOSITIONS = ("to", "for", "at", "under", "on", "in", "near", "of", "given")
# With no symbol printed, a check binds the subject by one of these names.
SUBJECTS = (
    *("model", "observations", "clusters", "sample", "terms", "errors"),
    *("prior", "loss", "density", "chain", "fit"),
)
_FILLER = """
    a an the this that its their it they itself and both also each all every with be is
    are has have there point points value values set matrix matrices vector vectors
    function functions kernel kernels law variable variables random parameter
    observation whole line respect mutually jointly
"""
FILLER = {*_FILLER.split(), *PREPOSITIONS, *SUBJECTS}
_NUMBERS = ("one", "two", "three", "four", "five", "six")
_ORDINALS = ("first", "second", "third", "fourth")


@dataclass(frozen=True)
class Word:
    test: Test
    weaker: tuple[str, ...] = ()


def _all(found: Iterable[bool | None]) -> bool | None:
    truths = {None if each is None else bool(each) for each in found}
    return False if False in truths else None if None in truths else True


def _of_matrices(word: str) -> Test:
    return lambda about: _all(
        PROPERTIES[word](matrix)
        for thing in about.things
        for matrix in numeric(lift(thing)).entries
    )


def _of_functions(test: Callable[..., bool | None], *options: Any) -> Test:
    return lambda about: _all(test(f, *options) for f in about.functions())


def _of_sets(*tests: Callable[[sympy.Set], bool | None]) -> Test:
    return lambda about: _all(
        test(line)
        for thing in about.things
        for line in sets.factors(thing)
        for test in tests
    )


def _is_bounded(about: About) -> bool | None:
    if all(isinstance(thing, sympy.Set) for thing in about.things):
        return _of_sets(sets.is_bounded)(about)
    return _of_functions(functions.is_bounded)(about)


def _signed(word: str, relation: Any) -> Test:
    def test(about: About) -> bool | None:
        values = map(lift, about.things)
        if all(isinstance(v, Value) and v.kind != Kind.SYMBOLIC for v in values):
            return _of_matrices(word)(about)
        return _of_functions(functions.has_sign, relation)(about)

    return test


def _in_the_set(inside: bool) -> Test:
    return lambda about: all(
        sets.holds_point(about.setting("of", "in", "to"), point, inside=inside)
        for point in about.things
    )


def _moments(order: int) -> Test:
    return lambda about: variables.have_moments(about, order)


def _differentiable(order: int, continuously: bool) -> str:
    if order == 0:
        return "continuous"
    times = ("", "twice ", *(f"{n} times " for n in _NUMBERS[2:]))[order - 1]
    return f"{times}{'continuously ' * continuously}differentiable"


def _finite(order: int) -> str:
    return f"finite {_ORDINALS[order - 1]} moment"


WORDS = {word: Word(_of_matrices(word)) for word in PROPERTIES}
WORDS |= {
    word: Word(_of_matrices(word), (weaker,))
    for word, weaker in (
        ("positive definite", "positive semidefinite"),
        ("negative definite", "negative semidefinite"),
        ("positive semidefinite", "symmetric"),
    )
}
WORDS |= {
    "positive": Word(_signed("positive", sympy.Gt), ("nonnegative",)),
    "nonnegative": Word(_signed("nonnegative", sympy.Ge)),
    "bounded": Word(_is_bounded),
    "continuous": Word(_of_functions(functions.is_smooth, 0, True)),
    "upper semicontinuous": Word(_of_functions(functions.is_semicontinuous, 1)),
    "lower semicontinuous": Word(_of_functions(functions.is_semicontinuous, -1)),
    "absolutely continuous": Word(
        _of_functions(functions.is_absolutely_continuous), ("continuous",)
    ),
    "constant": Word(_of_functions(functions.has_degree, 0)),
    "linear": Word(_of_functions(functions.has_degree, 1), ("quadratic",)),
    "quadratic": Word(_of_functions(functions.has_degree, 2)),
    "compact": Word(_of_sets(sets.is_closed, sets.is_bounded), ("closed", "bounded")),
    "closed": Word(_of_sets(sets.is_closed)),
    "open": Word(_of_sets(sets.is_open)),
    "convex": Word(_of_sets(sets.is_convex)),
    "cone": Word(_of_sets(sets.is_cone), ("convex",)),
    "interior": Word(_in_the_set(inside=True), ("member",)),
    "member": Word(_in_the_set(inside=False)),
    "independent": Word(variables.are_independent, ("uncorrelated",)),
    "pairwise independent": Word(variables.are_pairwise_independent, ("uncorrelated",)),
    "uncorrelated": Word(variables.are_uncorrelated),
    "identically distributed": Word(variables.are_identically_distributed),
    "exchangeable": Word(variables.are_exchangeable, ("identically distributed",)),
    "stationary": Word(variables.are_stationary, ("identically distributed",)),
    "mean zero": Word(variables.have_mean_zero),
    "normal": Word(variables.are_normal),
}
WORDS |= {
    _differentiable(order, continuously): Word(
        _of_functions(functions.is_smooth, order, continuously),
        (_differentiable(order - (not continuously), not continuously),),
    )
    for order in range(1, 7)
    for continuously in (False, True)
}
WORDS |= {
    _finite(order): Word(_moments(order), (_finite(order - 1),) * (order > 1))
    for order in range(1, 5)
}
_IID = ("independent", "identically distributed")
# One property, to which a check binds its own test.
_EXCHANGE = "differentiable under the integral sign"
SYNONYMS: dict[str, tuple[str, ...]] = {
    **dict.fromkeys(("i.i.d.", "independent copies", "independent draws"), _IID),
    **dict.fromkeys(("finite mean", "integrable"), (_finite(1),)),
    **dict.fromkeys(
        ("finite variance", "finite covariance", "square-integrable"), (_finite(2),)
    ),
    **{
        f"{number} continuous derivative": (_differentiable(order, True),)
        for order, number in enumerate(_NUMBERS, start=1)
    },
    **{
        f"continuous {ordinal} derivative": (_differentiable(order, True),)
        for order, ordinal in enumerate(_ORDINALS, start=1)
    },
    "non-negative": ("nonnegative",),
    "zero mean": ("mean zero",),
    "Gaussian": ("normal",),
    "weakly differentiable": ("absolutely continuous",),
    "does not depend": ("constant",),
    "affine": ("linear",),
    # Each is one property, for the check to test, though it has a built-in word in it.
    **{term: (term,) for term in ("relative interior", "bounded in probability")},
    **dict.fromkeys(
        (_EXCHANGE, "can be differentiated under the integral sign"), (_EXCHANGE,)
    ),
}
_PHRASE = re.compile(
    r"(?<![\w-])({})s?(?![\w-])".format(
        "|".join(map(re.escape, sorted([*WORDS, *SYNONYMS], key=len, reverse=True)))
    )
)


def words_of(text: str) -> tuple[str, ...]:
    """The properties that a text names. Each run of unknown words is one of them."""
    text = " ".join(text.split())
    found = [
        w for phrase in _PHRASE.findall(text) for w in SYNONYMS.get(phrase, [phrase])
    ]
    tokens = re.findall(r"[^\W\d][\w'-]*|\S", _PHRASE.sub("|", text))
    rest = " ".join(
        t if t[0].isalpha() and t.lower() not in FILLER else "|" for t in tokens
    )
    return (*found, *filter(None, map(str.strip, rest.split("|"))))
