"""The printed report: its table, and what the columns assume."""

from collections.abc import Sequence

import numpy as np

from . import display
from .covariance import Covariances, Kind
from .laws import Law
from .table import parameter_columns


def page(covariances: Covariances, criteria: Sequence[str]) -> display.Page:
    fit, default = covariances.fit, covariances.default
    parameters = fit.problem.parameters
    columns, laws = parameter_columns(covariances, default, 0.95, None)
    letter = "z" if default == "observed" else "t"
    shown = {
        **{
            f"{x} se": display.numbers(covariances.errors(x)) for x in covariances.shown
        },
        letter: [
            f"{z:.2f}" if abs(z) < 1e3 else f"{z:.3g}" for z in columns["statistic"]
        ],
        "p": [display.p_value(p) for p in columns["p_value"]],
        **display.interval_cells(columns),
    }
    for i in parameters.fixed:
        for title, column in shown.items():
            column[i] = "fixed" if title.endswith(" se") else ""
    estimates = display.numbers(columns["estimate"], 6, columns["std_error"])
    cells = display.cells(
        "parameter", parameters.names, {"estimate": estimates, **shown}
    )
    notes = [f"{sample(covariances)}. {_quality(covariances, criteria)}"]
    if fit.valid.any():
        notes += [
            f"The {kind} se assumes {assumption(covariances, kind)}."
            for kind in covariances.shown
        ]
        notes.append(
            f"{letter}, p and the 95% interval use the {default} se{reference(laws)}."
        )
    mentioned = any("log-likelihood" in x.evidence for x in fit.findings)
    if mentioned and not covariances.likelihood:
        notes.append("Below, the log-likelihood is minus half the GMM criterion.")
    return display.Page(
        cells, notes + ["No findings."] * (not fit.findings), fit.findings
    )


def _quality(covariances: Covariances, criteria: Sequence[str]) -> str:
    fit = covariances.fit
    if not fit.valid.any():
        return "No parameter has a standard error."
    source = fit.method.replace("differences", "by differences")
    accuracy = (
        f"Derivatives {source}, good to about {counted(int(fit.digits), 'digit')}."
    )
    return ". ".join(filter(None, [", ".join(criteria), accuracy]))


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'s' * (count != 1)}"


def sample(covariances: Covariances) -> str:
    design = covariances.design
    if len(design.observed) == 1:
        return "A total, so no sandwich"
    text = f"{design.size} observations"
    if design.frequencies is not None:
        text += f" on {len(design.frequencies)} rows"
    if design.ways:
        text += f" in {' by '.join(map(str, design.cluster_counts))} clusters"
    if design.weights is not None:
        text += ", with sampling weights"
    for role, terms in design.roles.items():
        text += ", " + counted(len(terms), f"{role} term")
    return text


def assumption(covariances: Covariances, kind: Kind) -> str:
    """The words that follow "assumes"."""
    design, scores = covariances.design, covariances.fit.scores
    if kind != "sandwich":
        right = "that the function is the log-likelihood of the right model"
        return right + ", with no further dependence" * (design.kind == "sandwich")
    if len(design.ways) > 1:
        return "that observations are independent unless they share a cluster"
    if design.ways:
        return "that the clusters are independent, and their terms share no data"
    if design.lags is not None:
        lags = "" if scores is None else ", " + counted(design.bandwidth(scores), "lag")
        return (
            f"a series in the order of time whose dependence fades (Newey-West{lags})"
        )
    if design.frequencies is not None:
        return "that the observations counted are independent"
    unit = "term" if covariances.likelihood else "row"
    other = "other " if design.roles else ""
    return f"that each {other}{unit} is one independent observation"


def reference(laws: Sequence[Law]) -> str:
    """The laws behind p-values and intervals, if they are not the normal one."""
    laws = [law for law in laws if np.isfinite(law.df)]
    if not laws:
        return ""
    dfs = [f"{df:.0f}" if df > 99 else f"{df:.3g}" for df in sorted(x.df for x in laws)]
    span = dfs[0] if dfs[0] == dfs[-1] else f"{dfs[0]} to {dfs[-1]}"
    text = f", and t laws with {span} degrees of freedom"
    widening = np.sqrt(max(law.inflation for law in laws)) - 1
    if round(widening, 2):
        text += f", widened by up to {widening:.0%} for its bias"
    return text
