"""A term with the terms that enclose it, and what part it plays among them."""

from collections import Counter
from collections.abc import Callable, Iterator
from itertools import pairwise

from qmdcheck.formula.tree import Node
from qmdcheck.scan.atoms import is_name, is_unknown_call
from qmdcheck.scan.definitions import rebuilt

Path = tuple[Node, ...]


def paths(node: Node, above: Path = ()) -> Iterator[Path]:
    path = (*above, node)
    yield path
    for arg in node.args:
        yield from paths(arg, path)


def printed_paths(node: Node, above: Path = ()) -> Iterator[Path]:
    """The terms that can be edited alone: not the x of x_i, nor the f of f(x)."""
    if node.op in ("variables", "dots", "relation"):
        return
    path = (*above, node)
    if node.start < node.end and node.op not in ("given", "juxtaposed", "row", "chain"):
        yield path
    for arg in node.args[node.op == "call" or is_name(node) :]:
        yield from printed_paths(arg, path)


def spliced(path: Path, new: Node) -> Node:
    for parent, child in zip(path[-2::-1], path[::-1], strict=False):
        new = rebuilt(parent, [new if arg is child else arg for arg in parent.args])
    return new


def outer(path: Path) -> Node | None:
    """The nearest enclosing term, brackets apart."""
    return next((node for node in path[-2::-1] if node.op != "group"), None)


def common_keys(left: Node, right: Node) -> set[str]:
    """The terms that stand equally often on both sides."""
    first, second = (Counter(n.key for n in side.walk()) for side in (left, right))
    return {key for key in first if first[key] == second[key]}


def is_open(path: Path, is_common: Callable[[Node], bool]) -> bool:
    """Whether a term lies inside none that both sides have alike."""
    key = path[-1].key
    return not any(
        n.key != key and n.op not in ("minus", "given") and is_common(n) for n in path
    )


def unordered(term: Node, *, has_order: bool = False) -> str:
    """A key that ignores brackets, and the order of terms unless it `has_order`."""

    def operands(term: Node) -> Iterator[str]:
        for arg in map(Node.bare, term.args):
            if arg.op == term.op and term.op in ("add", "multiply"):
                yield from operands(arg)
            else:
                yield unordered(arg, has_order=has_order)

    term = term.bare()
    arrange = list if has_order else sorted
    return f"{term.op}{term.text}{arrange(operands(term))}"


def is_script(path: Path) -> bool:
    return any(map(is_name, path[:-1]))


def renamed(path: Path, new: Node) -> tuple[Node, Node]:
    """A term and its replacement; or, in a subscript, the whole name in each case."""
    first = next((i for i, node in enumerate(path) if is_name(node)), -1)
    return path[first], spliced(path[first:], new)


def is_value(path: Path) -> bool:
    """Whether a term is a quantity: not a label, a limit, or an unknown's argument."""
    for parent, child in pairwise(path):
        if is_name(parent) or is_unknown_call(parent) or parent.op == "given":
            return False
        if parent.op in ("derivative", "gradient") and child is not parent.args[0]:
            return False
        if parent.op in ("over", "integral") and child is not parent.args[1]:
            return False
    return True
