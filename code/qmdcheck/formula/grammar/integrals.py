"""Integrals, and terms that are evaluated at a point or between two."""

from qmdcheck.formula.errors import NotationFault
from qmdcheck.formula.grammar.cursor import INTEGRALS
from qmdcheck.formula.grammar.lists import as_set
from qmdcheck.formula.grammar.ranges import Ranges
from qmdcheck.formula.grammar.vocabulary import ELEMENTARY
from qmdcheck.formula.tree import Node, number, spanning, symbol

_NOT_VARIABLES = ELEMENTARY | {"e", "pi"}


class Integrals(Ranges):
    def integral(self) -> Node:
        token = self.take()
        count, start = INTEGRALS[token.kind], token.start
        limits, named = self._limits_of_integration(count, start)
        self.open_integrals += count
        variables = [self._differential()] if self.at_differential() else []
        if not variables and self._at_differential_above():
            body, variables = self._reciprocal()
        elif not variables:
            body = self.sum()
        else:
            body = self.tensor() if self.at_factor() else number(1, variables[0])
        while len(variables) < count:
            self.accept("cdot")
            variables.append(self._differential())
        if named and not any(named in variable.free() for variable in variables):
            message = f"these limits are those of {named}, but the differential is not"
            raise NotationFault(message, start)
        is_outermost = not self.open_integrals
        if is_outermost and self.at_differential() and not self.at_derivative_sign():
            raise self.fault(r"more differentials than integrals: print \int for each")
        if count > 1 and limits:
            bound = spanning("variables", *variables)
            return self.node("integral", start, bound, body, *limits)
        for variable in variables:
            bound = spanning("variables", variable)
            body = self.node("integral", start, bound, body, *limits)
        return body

    def _at_differential_above(self) -> bool:
        """Whether a fraction comes next that has dx alone above the line."""
        top = self.position + 1
        if self.next.kind != "frac" or self.tokens[top].kind != "{":
            return False
        is_alone = self.context.kinds_within(top)[1:] == ["name"]
        return is_alone and self._is_d(top + 1) and not self.at_derivative()

    def _reciprocal(self) -> tuple[Node, list[Node]]:
        """dx / f, as the integrand 1 / f with any later factors, and its variable."""
        start = self.take().start
        self.take("{")
        variable = self._differential()
        self.take("}")
        one = Node("number", (), variable.start, variable.start, "1")
        body = self.node("divide", start, one, self.argument())
        if self.at_factor():
            body = self.node("multiply", start, body, self.tensor())
        return body, [variable]

    def _limits_of_integration(
        self, count: int, start: int
    ) -> tuple[list[Node], str | None]:
        """Two ends, one set, or nothing; and the x of a lower end x = a."""
        below, upper = self.limits()
        if len(below) > 1 or (upper and (not below or count > 1)):
            raise NotationFault("the limits of this integral are not read", start)
        if not below:
            return [], None
        (low,), named = below, None
        if low.op == "chain" and low.args[1].text == ("=" if upper else "in"):
            named, low = low.args[0].name, low.args[2]
        if upper:
            return [low, upper], named
        # A lone x below, with dx after it, only names the variable.
        return [] if low.key in self.context.differentials else [as_set(low)], None

    def _differential(self) -> Node:
        """dx; or a measure, dF(x) or F(dx), as the call F(x)."""
        if self.at_measure():
            measure = self.variable()
            self.move(self.position + 2)
            point = self.variable()
            self.take(")")
            found = self.node("call", measure.start, measure, point)
        elif self.at_differential():
            self.take()
            found = self.variable()
            is_applied = self.next.kind == "(" and not self.next.spaced
            if is_applied and not self.context.is_compound(self.position):
                found = self.call(found)
        else:
            raise self.fault("this integral lacks its differential, such as dx")
        self.open_integrals -= 1
        return found

    def evaluated(self, term: Node) -> Node:
        """A term with a bar after it: at one point, or between two."""
        self.take()
        below, upper = self.limits()
        self.count_nesting(1)
        if upper and len(below) == 1:
            return self.between(term, below[0], upper)
        is_point = all(c.op == "chain" and c.args[1].text == "=" for c in below)
        if upper or not below or not is_point:
            message = r"say where this is evaluated, as in |_{x = 0}"
            raise NotationFault(message, term.end)
        bound = spanning("variables", *(c.args[0] for c in below))
        return self.node("at", term.start, bound, term, *(c.args[2] for c in below))

    def between(self, term: Node, low: Node, high: Node) -> Node:
        """[F(x)]_a^b. Its variable is printed below, or is the one of integration."""
        ends = [end.bare() for end in (low, high)]
        named = [end.args[0] for end in ends if end.op == "chain"]
        variable = named[0] if named else self._variable_of(term, low.start)
        ends = [end.args[2] if end.op == "chain" else end for end in ends]
        bound = spanning("variables", variable)
        return self.node("between", term.start, bound, term, *ends)

    def _variable_of(self, term: Node, offset: int) -> Node:
        free = term.free()
        candidates = (free & self.context.differentials) or (free - _NOT_VARIABLES)
        if len(candidates) != 1:
            raise NotationFault("say which variable runs between these ends", offset)
        return symbol(candidates.pop(), offset, offset)
