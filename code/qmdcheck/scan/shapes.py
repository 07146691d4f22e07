"""Shapes for the symbols of a step, under which its products and sums are defined."""

from collections.abc import Iterator
from itertools import combinations, islice

from qmdcheck.formula.tree import Node
from qmdcheck.scan.atoms import (
    Atoms,
    is_capital,
    is_identity_matrix,
    is_name,
    is_unknown_call,
    moment,
    scripts,
)

# A size is a number, the name of a whole symbol, or an unknown such as "?A rows".
Size = int | str
Shape = tuple[Size, Size]
SCALAR: Shape = (1, 1)
TRANSPOSES = ("transpose", "inverse_transpose", "pseudoinverse_transpose")
_MATRIX_OPS = frozenset((*TRANSPOSES, "kron", "inner", "norm", "pseudoinverse", "odot"))
_OF_MATRICES = ("tr", "Tr", "trace", "det", "vec")
_PASS_THROUGH = ("group", "plus", "minus", "add", *TRANSPOSES)
_MOST_GUESSES = 60


class _Misfit(Exception):
    pass


def has_matrices(atoms: Atoms) -> bool:
    if atoms.declared.matrices and atoms.declared_matrices:
        return True
    return not _MATRIX_OPS.isdisjoint(atoms.ops) or any(map(_is_matrix, atoms.nodes))


def _is_matrix(node: Node) -> bool:
    """Whether the node is printed as only a matrix or a vector would be."""
    if node.op == "symbol":
        return node.text in (*_OF_MATRICES, "Id") or "_bold" in node.text
    if node.op == "abs" or (node.op == "power" and _is_inverse(node)):
        return any(n.op == "symbol" and is_capital(n.text) for n in _factors(node))
    return False


def _factors(node: Node) -> Iterator[Node]:
    for arg in node.args:
        if is_name(arg):
            yield arg.stem()
        elif arg.op != "call":
            yield from _factors(arg)


def _is_inverse(power: Node) -> bool:
    return power.args[1].key == "minus:(number:1())"


class Shapes:
    """The shape of each array, by its family. `kinds` says which atoms are arrays."""

    def __init__(self, atoms: Atoms, kinds: dict[str, str]) -> None:
        self.atoms, self.kinds = atoms, kinds
        self._same: dict[Size, Size] = {}
        self._shapes: dict[str, Shape] = {}

    def of(self, family: str) -> Shape:
        rows, columns = self._shapes.get(family, SCALAR)
        return self._find(rows), self._find(columns)

    @property
    def arrays(self) -> dict[str, Shape]:
        return {family: self.of(family) for family in self._shapes}

    def is_degenerate(self, left: Node, right: Node) -> bool:
        """Whether a name that is plainly an array fits only as a number."""
        return SCALAR in map(self.of, _plain_arrays(self.atoms, left, right))

    def fit(self, left: Node, right: Node) -> bool:
        try:
            self._alike([left, right])
        except _Misfit:
            return False
        return True

    def _find(self, size: Size) -> Size:
        while size in self._same:
            size = self._same[size]
        return size

    def _unify(self, a: Size, b: Size) -> None:
        a, b = self._find(a), self._find(b)
        if a != b:
            if not str(a).startswith("?"):
                a, b = b, a
            if not str(a).startswith("?"):
                raise _Misfit
            self._same[a] = b

    def _is_scalar(self, shape: Shape) -> bool:
        return self._find(shape[0]) == 1 and self._find(shape[1]) == 1

    def _scalar(self, *terms: Node) -> Shape:
        for term in terms:
            for size in self._shape(term):
                self._unify(size, 1)
        return SCALAR

    def _square(self, term: Node) -> Shape:
        shape = self._shape(term)
        self._unify(*shape)
        return shape

    def _alike(self, terms: list[Node] | tuple[Node, ...]) -> Shape:
        kept = [t for t in terms if not t.is_signed_zero() and t.bare().op != "dots"]
        first, *others = [self._shape(term) for term in kept] or [SCALAR]
        for rows, columns in others:
            self._unify(first[0], rows)
            self._unify(first[1], columns)
        return first

    def _atom(self, family: str) -> Shape:
        kind = self.kinds.get(family, "scalar")
        if kind == "scalar":
            return SCALAR
        rows, columns = f"?{family} rows", f"?{family} columns"
        shape = (1 if kind == "row" else rows, 1 if kind == "column" else columns)
        return self._shapes.setdefault(family, shape)

    def _name(self, node: Node) -> Shape:
        family = self.atoms.family(node)
        if self.kinds.get(family) != "identity":
            return self._atom(family)
        size = _printed_size(node) or f"?identity {node.start}"
        return size, size

    def _product(self, factors: tuple[Node, ...]) -> Shape:
        found = SCALAR
        for shape in map(self._shape, factors):
            if self._is_scalar(found):
                found = shape
            elif not self._is_scalar(shape):
                self._unify(found[1], shape[0])
                found = found[0], shape[1]
        return found

    def _call(self, node: Node) -> Shape:
        head, first, *_ = node.args
        name = moment(node) or head.stem().text
        if name in ("tr", "Tr", "trace", "det"):
            self._square(first)
            return SCALAR
        shapes = [self._shape(arg) for arg in node.args[1:] if arg.op != "given"]
        if is_unknown_call(node):
            return self._atom(self.atoms.family(head) + "()")
        if name == "E" and shapes:
            return shapes[0]
        if moment(node) and shapes:
            return shapes[0][0], shapes[-1][0]
        if name in ("vec", "diag"):
            size = f"?{node.key}"
            return size, size if name == "diag" else 1
        return self._scalar(*node.args[1:])

    def _shape(self, node: Node) -> Shape:
        node = node.bare()
        op, args = node.op, node.args
        if is_name(node):
            return self._name(node)
        if op == "index" and args[0].key == "number:1()":
            return _printed_size(node) or "?ones", 1
        if op in ("add", "minus", "odot"):
            return self._alike(args)
        if op == "multiply":
            return self._product(args)
        if op == "divide":
            self._scalar(args[1])
            return self._shape(args[0])
        if op in TRANSPOSES or op == "pseudoinverse":
            is_square = op == "inverse_transpose"
            rows, columns = (self._square if is_square else self._shape)(args[0])
            return (
                (rows, columns) if op.startswith("pseudoinverse_") else (columns, rows)
            )
        if op == "power":
            self._scalar(args[1])
            return self._square(args[0])
        if op == "call":
            return self._call(node)
        if op in ("over", "integral", "limit", "at", "between"):
            return self._shape(args[1])
        if op in ("derivative", "gradient") and args[1:]:
            return self._derivative(node)
        if op in ("kron", "matrix"):
            return self._assembled(node)
        if op in ("abs", "root"):
            shape = self._square(args[0])
            return SCALAR if op == "abs" else shape
        if op == "inner":
            self._alike(args)
        else:
            for arg in args:
                self._shape(arg)
        return SCALAR

    def _derivative(self, node: Node) -> Shape:
        shape, first, *more = map(self._shape, node.args)
        if self._is_scalar(first):
            return shape
        return (first[0], first[0]) if more or node.text else first

    def _assembled(self, node: Node) -> Shape:
        parts = (
            node.args if node.op == "kron" else [c for r in node.args for c in r.args]
        )
        shapes = [self._shape(part) for part in parts]
        if node.op == "matrix" and all(map(self._is_scalar, shapes)):
            has_dots = any(n.op == "dots" for n in node.walk())
            if not has_dots:
                return len(node.args), len(node.args[0].args)
        return f"?{node.key} rows", f"?{node.key} columns"


def _printed_size(node: Node) -> Size | None:
    if node.op != "index" or len(node.args) != 2:
        return None
    size = node.args[1].bare()
    return int(size.text) if size.text.isdigit() else size.name


def _operands(term: Node) -> Iterator[Node]:
    """The terms that are computed with: not a script, nor the x of an unknown f(x)."""
    yield term
    if not (is_name(term) or is_unknown_call(term)):
        for arg in term.args[term.op == "call" :]:
            yield from _operands(arg)


def _plain_arrays(atoms: Atoms, *sides: Node) -> set[str]:
    """Those that are declared, bold, transposed, in a trace, or called A or B."""
    terms = [term for side in sides for term in _operands(side)]
    names = {
        atoms.family(term)
        for term in filter(is_name, terms)
        if not is_identity_matrix(term) and len(list(scripts(term))) < 2
    }
    found = {name for name in names if "_bold" in name or name in ("A", "B")}
    for term in terms:
        if term.op in TRANSPOSES and is_name(name := term.args[0].bare()):
            found.add(atoms.family(name))
        elif term.op == "call" and term.args[0].key in _OF_MATRICES:
            found.update(atoms.family(n) for n in _factors(term) if is_capital(n.text))
    return ((found | atoms.declared_matrices) & names) - atoms.whole.keys()


def _likely_kinds(atoms: Atoms, *sides: Node) -> dict[str, str]:
    """Capitals are matrices; a small letter is a vector where it stands as one."""
    kinds: dict[str, str] = {}
    scalars = set(atoms.whole) | atoms.counters | {"pi", "e", "infty"}

    def atom_of(term: Node) -> str | None:
        term = term.bare()
        if is_unknown_call(term):
            return atoms.family(term.args[0]) + "()"
        return atoms.family(term) if is_name(term) else None

    def mark(term: Node, kind: str = "column") -> None:
        atom = atom_of(term)
        if atom and kinds.get(atom) == "scalar":
            kinds[atom] = kind
        elif term.op in _PASS_THROUGH:
            for arg in term.args:
                mark(arg)
        elif term.op == "multiply" or moment(term) == "E":
            mark(term.args[-1])

    def visit(node: Node) -> None:
        if atom := atom_of(node):
            is_array = is_capital(atom) and atom[-1] != ")"
            kind = "matrix" if is_array else "column" if "_bold" in atom else "scalar"
            kinds.setdefault(atom, "identity" if is_identity_matrix(node) else kind)
        if not is_name(node):
            for arg in node.args[node.op == "call" :]:
                visit(arg)

    def is_array(term: Node) -> bool:
        if atom := atom_of(term):
            return kinds.get(atom, "scalar") != "scalar" and atom not in scalars
        is_inverse = term.op == "power" and _is_inverse(term)
        passes = is_inverse or term.op in ("multiply", *_PASS_THROUGH)
        return passes and any(map(is_array, term.args))

    for side in sides:
        visit(side)
    for node in atoms.nodes:
        atom = atom_of(node.args[0]) if node.op == "power" else None
        if atom and kinds.get(atom) == "identity":
            kinds[atom] = "matrix"
        elif atom and kinds.get(atom) == "scalar":
            scalars.add(atom)
        if node.op == "divide" and (atom := atom_of(node.args[1])):
            scalars.add(atom)
        if node.op in (*TRANSPOSES, "norm", "inner"):
            for arg in node.args[: 1 + (node.op == "inner")]:
                mark(arg)
        if node.op == "index" and kinds.get(atoms.family(node)) == "identity":
            scalars.update(s.key for s in scripts(node))
    for node in atoms.nodes:
        if node.op == "multiply":
            for before, after in zip(node.args, node.args[1:], strict=False):
                if is_array(before) and atom_of(after) and after.op != "call":
                    mark(after)
    return {atom: kind for atom, kind in kinds.items() if atom not in scalars}


def _guesses(likely: dict[str, str], atoms: Atoms) -> Iterator[dict[str, str]]:
    """The likely kinds; then with one of them changed; then with two."""
    others = {
        **{"scalar": ("column", "matrix"), "column": ("scalar", "row", "matrix")},
        **{"matrix": ("scalar",), "identity": ("matrix",)},
    }
    changes = [(atom, other) for atom, k in likely.items() for other in others[k]]
    marked = {
        atoms.family(name)
        for node in atoms.nodes
        if node.op in TRANSPOSES or (node.op == "power" and _is_inverse(node))
        for name in node.walk()
        if is_capital(name.text)
    }
    marked |= atoms.declared_matrices
    marked |= {atom for atom in likely if is_capital(atom) and "_bold" in atom}
    changes = [c for c in changes if c[1] != "scalar" or c[0] not in marked]
    for count in range(3):
        for chosen in combinations(changes, count):
            yield likely | dict(chosen)


def inferred(atoms: Atoms, left: Node, right: Node) -> Iterator[Shapes]:
    """The shapes that fit the step, the likeliest first."""
    for kinds in islice(
        _guesses(_likely_kinds(atoms, left, right), atoms), _MOST_GUESSES
    ):
        shapes = Shapes(atoms, kinds)
        if shapes.fit(left, right):
            yield shapes
