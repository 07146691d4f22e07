"""Equations given near a step, and the forms that the step takes with them."""

from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, cached_property
from heapq import heappop, heappush
from itertools import permutations, product

from qmdcheck.formula.notation import Notation
from qmdcheck.formula.parser import parse
from qmdcheck.formula.tree import STATEMENTS, TRANSPARENT, Node, spanning
from qmdcheck.scan.antiderivatives import up_to_a_constant
from qmdcheck.scan.atoms import (
    COUNTERS,
    DENSITIES,
    NAMED,
    Atoms,
    Declared,
    is_name,
    is_unknown_call,
    scripts,
    signless,
)
from qmdcheck.scan.declarations import Declarations
from qmdcheck.scan.limits import AFTER, BEFORE, Meter
from qmdcheck.scan.steps import Step

_MOST_RIVALS, _MOST_RULES, _MOST_FORMS, _LARGEST_FORM = 3, 4, 10, 400
# The key of a rule that gives the f of df/dx, where f(x) is defined.
_DERIVED = "d "
# Each law is given in every usual parametrization: a step may hold in any.
_STANDARD = r"""
B(a, b) = \frac{\Gamma(a) \Gamma(b)}{\Gamma(a + b)}
\Phi(x) = \frac{1 + \mathrm{erf}(x / \sqrt{2})}{2}
\mathcal{N}(x; m, v) = \frac{\exp(-\frac{(x - m)^2}{2 v})}{\sqrt{2 \pi v}}
\mathcal{N}(x; m, s) = \frac{\exp(-\frac{(x - m)^2}{2 s^2})}{\sqrt{2 \pi s^2}}
\mathcal{N}(x; m, S) = \frac{\exp(-(x - m)^\top S^{-1} (x - m)/2)}{\sqrt{|2 \pi S|}}
\mathrm{Bin}(x; n, q) = \binom{n}{x} q^x (1 - q)^{n - x}
\mathrm{Poiss}(x; m) = \frac{m^x \exp(-m)}{x!}
\mathrm{Gam}(x; a, b) = \frac{b^a x^{a - 1} \exp(-b x)}{\Gamma(a)}
\mathrm{Gam}(x; a, s) = \frac{x^{a - 1} \exp(-x / s)}{s^a \Gamma(a)}
\mathrm{Bet}(x; a, b) = \frac{\Gamma(a + b) x^{a-1} (1 - x)^{b-1}}{\Gamma(a) \Gamma(b)}
"""


def rebuilt(node: Node, args: list[Node]) -> Node:
    if tuple(args) == node.args:
        return node
    text = "" if node.op == "index" else node.text
    if node.op == "index" and args[0].op == "symbol":
        parts = [p for a in args[1:] for p in (a.args if a.op == "juxtaposed" else [a])]
        if all(part.op == "number" or part.name for part in parts):
            text = f"{args[0].text}_{''.join(part.text for part in parts)}"
    return Node(node.op, tuple(args), node.start, node.end, text)


def _substituted(node: Node, values: dict[str, Node]) -> Node:
    if node.key in values:
        return values[node.key]
    if names := node.bound():
        if node.op in ("over", "integral"):
            values = {key: new for key, new in values.items() if key not in names}
    elif node.op in ("call", "index", "upper") and is_name(node.args[0]):
        rest = [_substituted(arg, values) for arg in node.args[1:]]
        return rebuilt(node, [node.args[0], *rest])
    return rebuilt(node, [_substituted(arg, values) for arg in node.args])


def slots(term: Node) -> list[Node]:
    """The arguments of a function, or the subscripts of a name."""
    if term.op != "call":
        return scripts(term)
    return [p for a in term.args[1:] for p in (a.args if a.op == "given" else (a,))]


def _pattern(term: Node) -> str | None:
    """What f(x) has in common with f(2), and c_i with c_j."""
    if is_unknown_call(term):
        bar = len(term.args) if term.args[-1].op == "given" else ""
        return f"{term.args[0].key}({len(slots(term))}|{bar})"
    if term.op == "index" and is_name(term):
        return f"{term.stem().key}_{len(slots(term))}"
    return None


def _outline(term: Node) -> str:
    """What a slip inside a term leaves as it is: the function or letter at its head."""
    while term.op in ("minus", "power", "root", "transpose", *TRANSPARENT):
        term = term.args[0]
    return (
        term.args[0].stem().key + term.op
        if term.op in ("call", *NAMED[1:])
        else term.op
    )


@dataclass(frozen=True, eq=False)
class Rule:
    """`head` equals `body`, as `step` says. A standard definition has no step."""

    head: Node
    body: Node
    step: Step | None = None

    @cached_property
    def pattern(self) -> str | None:
        """Set if the rule holds whatever its arguments or counters are."""
        if not (pattern := _pattern(self.head)):
            return None
        parts = [s.args[0] if s.op == "power" else s for s in slots(self.head)]
        if self.head.args[0].key in DENSITIES and len(parts) > 1:
            return None
        if self.stems.isdisjoint(slot.stem().text for slot in parts):
            return None
        if self.head.op == "index":
            return pattern if all(s.key in COUNTERS for s in parts) else None
        return pattern if all(map(is_name, parts)) else None

    @cached_property
    def defines(self) -> bool:
        """Whether it names a term, and is no mere condition such as y = 0."""
        head = self.head.args[0] if self.head.op == "power" else self.head
        is_named = is_name(head) or head.op in ("call", "derivative", "at")
        if step := self.step:
            is_first = self.head.start < step.relation.start
            is_named &= step.is_claimed and (is_first or is_name(self.head))
        return is_named and not self.body.is_zero()

    @cached_property
    def stems(self) -> set[str]:
        return {node.text for node in self.body.walk() if node.op == "symbol"}

    def gives(self, term: Node) -> bool:
        """Whether it replaces the term whole."""
        return (
            term.key == self.head.key or (_pattern(term.bare()) or "") == self.pattern
        )

    @cached_property
    def _mark(self) -> str:
        """A part of the key of every term that the rule changes."""
        return self.head.args[0].key if self.pattern else self.head.key

    @cached_property
    def _results(self) -> dict[str, Node]:
        return {self.head.key: self.body}

    def applied(self, node: Node) -> Node:
        if self._mark not in node.key:
            return node
        if node.key not in self._results:
            self._results[node.key] = self._changed(node)
        return self._results[node.key]

    def _changed(self, node: Node) -> Node:
        if is_name(node) and not self.pattern or node.op == "variables":
            return node
        is_whole = node.op in ("call", "index", "derivative")
        args = [
            arg
            if is_whole and is_name(arg) and (i > 0) == (node.op == "derivative")
            else self.applied(arg)
            for i, arg in enumerate(node.args)
        ]
        node = rebuilt(node, args)
        if not self.pattern or _pattern(node) != self.pattern:
            return node
        values = {}
        for slot, value in zip(slots(self.head), slots(node), strict=True):
            if value.op in STATEMENTS:
                return node
            values[slot.key] = value
            if slot.op == "power" and slot.key != value.key:
                values[slot.args[0].key] = spanning("root", value, slot.args[1])
        return _substituted(self.body, values)


def with_derivatives(node: Node) -> Node:
    """f'(a) as the derivative of f at a."""
    if "_prime" not in node.key:
        return node
    node = rebuilt(node, [with_derivatives(arg) for arg in node.args])
    if node.op != "call" or len(node.args) != 2 or not is_name(head := node.args[0]):
        return node
    name, mark, order = head.stem().text.rpartition("_prime")
    if not mark or order not in ("", "2") or head.op not in ("symbol", "index"):
        return node
    function = Node("symbol", (), head.start, head.end, name)
    if head.op == "index":
        function = rebuilt(head, [function, *head.args[1:]])
    x = Node("symbol", (), node.start, node.start, "′")
    slope = spanning(
        "derivative", spanning("call", function, x), *[x] * int(order or 1)
    )
    return spanning("at", spanning("variables", x), slope, node.args[1])


@cache
def _standard() -> dict[str, list[Rule]]:
    found: dict[str, list[Rule]] = {}
    for line in _STANDARD.strip().splitlines():
        head, _, body = parse(line, Notation())[0].args
        found.setdefault(str(_pattern(head)), []).append(Rule(head, body))
    return found


@dataclass(frozen=True, eq=False)
class Form:
    """A step's sides once these rules are applied to both."""

    left: Node
    right: Node
    declared: Declared
    rules: tuple[Rule, ...] = ()
    # Whether each rule only spells out a name that one side has and the other lacks.
    is_spelt_out: bool = True

    @cached_property
    def atoms(self) -> Atoms:
        return Atoms(self.left, self.right, self.declared)

    @property
    def uses(self) -> tuple[Step, ...]:
        return tuple(rule.step for rule in self.rules if rule.step)

    def restates(self, step: Step) -> bool:
        """Whether a side was given before: it may be defined anew, or for a case."""
        sides = (signless(side.bare()) for side in (step.left, step.right))
        for side, rule in product(sides, self.rules):
            is_reversed = is_unknown_call(side) and side.key == rule.body.key
            is_like = rule.pattern and rule.gives(side)
            is_renamed = is_like and all(map(is_name, slots(side)))
            if side.key == rule.head.key or is_reversed or is_renamed:
                return True
        return False

    def with_sides(self, left: Node, right: Node) -> "Form":
        sides = up_to_a_constant(self.of(left), self.of(right))
        return Form(*sides, self.declared, self.rules, self.is_spelt_out)

    def of(self, side: Node) -> Node:
        side = with_derivatives(side)
        for rule in self.rules:
            side = rule.applied(side)
        return side


class Definitions:
    """Each equation of a document, as a rule from either side to the other."""

    def __init__(self, steps: list[Step], declarations: Declarations) -> None:
        self._steps, self._declarations = steps, declarations
        self._rules: dict[str, list[Rule]] = {}
        self._found: dict[tuple[str, int, int], list[Rule]] = {}
        for step in steps:
            if step.relation.text != "=":
                continue
            pairs = list(permutations((step.left, step.right)))
            if step.place and all(r.text == "=" for r in step.chain.args[1::2]):
                pairs.append((step.chain.args[0], step.right))
            for head, body in pairs:
                if head.is_literal() or any(n.key == head.key for n in body.walk()):
                    continue
                rule = Rule(with_derivatives(head.bare()), with_derivatives(body), step)
                self._rules.setdefault(rule.pattern or rule.head.key, []).append(rule)
                name = rule.head.args[0] if rule.head.op == "call" else None
                if rule.pattern and name and is_name(name):
                    bare = Rule(name, rule.body, step)
                    self._rules.setdefault(_DERIVED + name.key, []).append(bare)
        self._outlines = {_outline(r.head) for rs in self._rules.values() for r in rs}

    def beside(self, step: Step) -> list[Step]:
        """The steps of other chains, as far off as a definition may stand."""
        here, start = step.formula.span, lambda other: other.formula.start
        ends = (here.start - BEFORE, here.end + AFTER)
        first, last = (bisect_left(self._steps, end, key=start) for end in ends)
        return [other for other in self._steps[first:last] if not other.is_beside(step)]

    def _near(self, key: str, step: Step) -> list[Rule]:
        if key not in self._rules:
            return _standard().get(key, [])
        place = key, step.formula.start, step.chain.start
        if place not in self._found:
            self._found[place] = self._nearest(key, step) + _standard().get(key, [])
        return self._found[place]

    def _nearest(self, key: str, step: Step) -> list[Rule]:
        rules, here = self._rules[key], step.formula.span
        start = lambda rule: rule.step.formula.start
        middle = bisect_left(rules, here.end, key=start)
        before = rules[max(middle - 20, 0) : middle][::-1]
        near = [r for r in before if here.start - start(r) < BEFORE]
        after = [r for r in rules[middle : middle + 2] if start(r) - here.end < AFTER]
        others = [r for r in near if r.step and not r.step.is_beside(step)]
        after = [r for r in after if is_name(r.head) or is_unknown_call(r.head)]
        distinct = {rule.body.key: rule for rule in reversed(others + after)}
        nearest = [rule for rule in others + after if distinct[rule.body.key] is rule]
        return nearest[:_MOST_RIVALS]

    def values_of(self, term: Node, step: Step) -> list[Node]:
        """What the equations near the step say that a term equals."""
        term = term.bare()
        keys = filter(None, (term.key, _pattern(term)))
        values = (rule.applied(term) for key in keys for rule in self._near(key, step))
        return [value for value in values if value.key != term.key]

    def nearly_knows(self, term: Node, step: Step) -> bool:
        """Whether no equation gives the term, but some give a term of its outline."""
        return _outline(term) in self._outlines and not self.values_of(term, step)

    def _useful(self, form: Form, step: Step) -> Iterator[tuple[Rule, bool]]:
        """The rules that could bring the sides together, and if each spells out."""
        atoms = form.atoms
        left, right = ({n.key for n in side.walk()} for side in (form.left, form.right))
        stems = [
            {n.text for n in side.walk() if n.op == "symbol"}
            for side in (form.left, form.right)
        ]
        seen = set()
        for node in atoms.nodes:
            if node.key in seen or node.op in ("number", *TRANSPARENT):
                continue
            seen.add(node.key)
            is_shared = node.key in left and node.key in right
            if is_shared and not is_name(node):
                continue
            derived = _DERIVED + node.args[0].key if node.op == "derivative" else None
            for key in filter(None, (node.key, _pattern(node), derived)):
                for rule in self._near(key, step):
                    brings = rule.stems & (stems[0] ^ stems[1])
                    relates = not form.rules and rule.stems <= stems[0] | stems[1]
                    if not is_shared or brings or (relates and not atoms.unshared):
                        is_needed = (
                            not is_shared or len(rule.stems) > 1 and bool(brings)
                        )
                        yield rule, rule.defines and (is_needed or not atoms.unshared)
            if node.op == "symbol" and node.text.endswith("_bar"):
                yield from ((rule, True) for rule in _mean(node, atoms))

    def printed(self, step: Step) -> Form:
        sides = with_derivatives(step.left), with_derivatives(step.right)
        return Form(*up_to_a_constant(*sides), self._declarations.at(step.formula))

    def forms(self, step: Step, first: Form, meter: Meter) -> Iterator[Form]:
        """The step as printed; then with definitions, fewest unshared atoms first."""
        queue, seen = [(0, 0, 0, first)], {(first.left.key, first.right.key)}
        for _ in range(_MOST_FORMS):
            if not queue:
                return
            *_, form = heappop(queue)
            yield form
            if len(form.rules) == _MOST_RULES or len(seen) > 3 * _MOST_FORMS:
                continue
            for rule, spells_out in dict(self._useful(form, step)).items():
                if any(rule.body.key == used.head.key for used in form.rules):
                    continue
                left, right = rule.applied(form.left), rule.applied(form.right)
                if (left.key, right.key) in seen:
                    continue
                seen.add((left.key, right.key))
                rules = (*form.rules, rule)
                is_spelt_out = form.is_spelt_out and spells_out
                new = Form(left, right, form.declared, rules, is_spelt_out)
                meter.charge(len(new.atoms.nodes) // 4)
                if len(new.atoms.nodes) <= _LARGEST_FORM:
                    rank = len(new.atoms.unshared), len(new.rules), len(seen)
                    heappush(queue, (*rank, new))


def _mean(bar: Node, atoms: Atoms) -> Iterator[Rule]:
    """Where x_i is summed, a bar on x is the mean."""
    for total in atoms.nodes:
        if total.op == "over" and len(total.args) == 4:
            counter = total.args[0].args[0]
            stem = Node("symbol", (), bar.start, bar.end, bar.text.removesuffix("_bar"))
            entry = spanning("index", stem, counter, text=f"{stem.text}_{counter.text}")
            if stem.text in atoms.counted and total.args[2].key == "number:1()":
                added = spanning(
                    "over", total.args[0], entry, *total.args[2:], text="sum"
                )
                yield Rule(bar, spanning("divide", added, total.args[3]))
                return
