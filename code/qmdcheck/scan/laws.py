"""Moments on a small random law, and densities that obey the rules of probability."""

from typing import TYPE_CHECKING

import numpy as np

from qmdcheck.formula import arithmetic
from qmdcheck.formula.errors import Undecided
from qmdcheck.formula.tree import Node
from qmdcheck.formula.values import Kind, Value
from qmdcheck.scan import analysis
from qmdcheck.scan.atoms import is_density, is_name, moment

if TYPE_CHECKING:
    from qmdcheck.scan.trial import Trial


def _averaging(scope: "Trial", head: Node, given: tuple[Node, ...]) -> np.ndarray:
    """Weights on the outcomes: one row, or one for each outcome if a condition varies.

    A subscript on E, or a condition that is fixed, names another law.
    """
    draw = scope.draw
    law = [script.key for script in head.args[1:]]
    together = np.ones((1, draw.outcomes))
    for condition in given:
        value = scope.number(condition) if is_name(condition) else None
        if value and value.pointwise:
            marks = value.entries[:, 0, 0]
            together = together * np.isclose(marks[:, None], marks, rtol=1e-6, atol=0)
        else:
            law.append(condition.key)
    if scope.setting.assumes != "independent":
        together = together * (0.3 + draw.uniform(f"law {law}", draw.outcomes))
    return together / together.sum(axis=1, keepdims=True)


def moment_of(scope: "Trial", node: Node) -> Value:
    head, *arguments = node.args
    given = arguments.pop().args if arguments[-1].op == "given" else ()
    name, values = moment(node), scope.numbers(tuple(arguments))
    if not 1 <= len(values) <= (1 if name in ("E", "Var") else 2):
        raise Undecided("a moment with other arguments")
    weights = _averaging(scope, head, given)

    def mean(value: Value) -> Value:
        if not value.pointwise:
            return value
        entries = np.tensordot(weights, value.to(Kind.FLOAT), 1)
        return Value(entries, Kind.FLOAT, len(weights) > 1, identity=value.identity)

    def covariance(*pair: Value) -> Value:
        a, b = (arithmetic.add(v, arithmetic.negate(mean(v))) for v in pair)
        return mean(arithmetic.multiply(a, arithmetic.transpose(b)))

    first, last = values[0], values[-1]
    if name == "E":
        return mean(first)
    if name != "Corr":
        return covariance(first, last)
    spread = arithmetic.multiply(covariance(first, first), covariance(last, last))
    return arithmetic.divide(covariance(first, last), arithmetic.root(spread, 2, False))


def density(scope: "Trial", node: Node) -> Value | None:
    """p(x, y | z), where p is the density of whatever its arguments are called.

    The joint law is a mixture of two products, each normalized on the points of a
    formal integral. So the product rule, Bayes' rule and marginalization hold.
    """
    arguments = [argument.bare() for argument in node.args[1:]]
    conditions = arguments.pop().args if arguments[-1].op == "given" else ()
    given = tuple(condition.bare() for condition in conditions)
    if not is_density(node) or not all(map(_is_variable, (*arguments, *given))):
        return None
    return arithmetic.divide(_joint(scope, (*arguments, *given)), _joint(scope, given))


def _is_variable(term: Node) -> bool:
    if term.op == "chain" and term.args[1].text == "=":
        return len(term.args) == 3 and is_name(term.args[0])
    return is_name(term.args[0] if term.op == "power" else term)


def _joint(scope: "Trial", variables: tuple[Node, ...]) -> Value:
    draw, products = scope.draw, [np.full((1, 1, 1), 0.5)] * 2
    for variable in variables:
        is_event = variable.op == "chain"
        term, point = variable.args[::2] if is_event else (variable, variable)
        label, value = (
            scope.label(term) if is_name(term) else term.key,
            scope.number(point),
        )
        scope.meter.charge(4)
        for component in range(2):
            name = f"{component} {label}"
            if (key := f"{name} at {point.key}") not in draw.constants:
                points = analysis.formal_points(scope, point)
                heights = (draw.function(name, "", [x]).entries.item() for x in points)
                draw.constants[key] = sum(heights)
            height = draw.function(name, "", [value]).entries
            products[component] = products[component] * height / draw.constants[key]
    total = products[0] + products[1]
    return Value(total, Kind.FLOAT, len(total) > 1)
