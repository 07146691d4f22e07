"""Whether two sides are equal for all values, by trying random ones."""

from collections.abc import Iterator
from itertools import islice

from qmdcheck.scan.atoms import is_capital, moment
from qmdcheck.scan.definitions import Form
from qmdcheck.scan.draws import Draw, Setting
from qmdcheck.scan.limits import Meter
from qmdcheck.scan.shapes import has_matrices, inferred
from qmdcheck.scan.trial import Trial

# The trials on which a step must hold, and those on which it must fail to be reported.
_TO_CONFIRM, _TO_DOUBT = 3, 8
_MOST_UNDEFINED = 7


def settings(form: Form) -> Iterator[Setting]:
    """The ways to understand a step that assume nothing of its atoms."""
    atoms = form.atoms
    bases = [Setting(atoms)]
    if has_matrices(atoms):
        fitting = islice(inferred(atoms, form.left, form.right), 2)
        bases = [Setting(atoms, shapes) for shapes in fitting]
    is_endless = any(n.op == "over" and "infty" in n.args[-1].key for n in atoms.nodes)
    for base in bases:
        yield base
        if is_endless or not atoms.ops.isdisjoint(("integral", "limit")):
            yield base.but(is_numeric=True)
        if len(set(map(is_capital, atoms.random))) == 2:
            yield base.but(small_letters_vary=False)


def _special_cases(setting: Setting) -> Iterator[Setting]:
    """Settings with a hypothesis that authors use without printing it."""
    if setting.shapes:
        yield setting.but(assumes="symmetric")
        yield setting.but(assumes="symmetric", is_square=True)
    # Independence would excuse any slip in a covariance or a conditional mean.
    atoms = setting.atoms
    is_joint = atoms.conditions or any(
        moment(n) in ("Cov", "Corr") for n in atoms.nodes
    )
    if setting.random and not is_joint:
        yield setting.but(assumes="independent")


def _outcomes(
    setting: Setting, form: Form, meter: Meter
) -> Iterator[tuple[Trial, bool]]:
    """The trials in which both sides are defined, and whether the sides agree."""
    undefined = 0
    for number in range(4 * _TO_DOUBT):
        trial = Trial(Draw(setting, number), meter)
        agree = trial.agree(form.left, form.right)
        undefined = undefined + 1 if agree is None else 0
        if undefined == (2 if trial.is_ill_formed else _MOST_UNDEFINED):
            return
        if agree is not None:
            yield trial, agree


def _verdict(setting: Setting, form: Form, meter: Meter, count: int) -> Trial | bool:
    """A trial in which the step is false; or else whether enough were defined."""
    found = 0
    for trial, agree in islice(_outcomes(setting, form, meter), count):
        if not agree:
            return trial
        found += 1
    return found == count or found >= _TO_CONFIRM and not setting.atoms.has_events()


def _quick_verdict(setting: Setting, form: Form, meter: Meter) -> Trial | bool:
    count = _TO_DOUBT if setting.atoms.has_events() else _TO_CONFIRM
    return _verdict(setting, form, meter, count)


def counterexamples(form: Form, meter: Meter) -> list[Trial] | None:
    """None if the step holds in a setting; else a failed trial of each that has one."""
    found = []
    for setting in settings(form):
        verdict = _quick_verdict(setting, form, meter)
        if verdict is True:
            return None
        if isinstance(verdict, Trial):
            found.append(verdict)
    return found


def holds_in_general(form: Form, meter: Meter) -> bool:
    """Of a form that holds: whether it needs no array to be a number, or symmetric."""
    if not has_matrices(form.atoms):
        return True
    cases = (
        setting.but(is_general=True)
        for setting in settings(form)
        if setting.shapes and not setting.shapes.is_degenerate(form.left, form.right)
    )
    return any(_quick_verdict(case, form, meter) is True for case in cases)


def needs_numbers(setting: Setting, form: Form, meter: Meter) -> bool:
    """Of a form that holds in a setting: whether that takes an array for a number."""
    shapes = setting.shapes
    is_degenerate = shapes is not None and shapes.is_degenerate(form.left, form.right)
    return is_degenerate and not holds_in_general(form, meter)


def holds_in_a_special_case(form: Form, meter: Meter) -> bool:
    cases = (case for setting in settings(form) for case in _special_cases(setting))
    return any(_quick_verdict(case, form, meter) is True for case in cases)


def holds_always(setting: Setting, form: Form, meter: Meter) -> bool:
    return _verdict(setting, form, meter, _TO_DOUBT) is True


def fails(setting: Setting, form: Form, meter: Meter) -> bool:
    """In most trials, as small values may coincide; in all, if the value jumps."""
    found = [agree for _, agree in islice(_outcomes(setting, form, meter), _TO_DOUBT)]
    allowed = 1 if setting.atoms.has_events() else len(found) / 2
    return len(found) >= _TO_CONFIRM and sum(found) < allowed
