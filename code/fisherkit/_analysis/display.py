"""A report as text, and as HTML for a notebook."""

from collections.abc import Hashable, Mapping, Sequence
from html import escape

import numpy as np

from .._arguments import Floats
from .findings import Finding


def as_text(
    names: Sequence[Hashable],
    columns: Mapping[str, Floats],
    summary: str,
    findings: Sequence[Finding],
) -> str:
    rows = _cells(names, columns)
    first, *widths = (max(map(len, column)) for column in zip(*rows, strict=True))
    lines = [
        "  ".join([name.ljust(first), *map(str.rjust, cells, widths)])
        for name, *cells in rows
    ]
    blocks = [str(finding) for finding in findings] or ["No findings."]
    return "\n\n".join(["\n".join(lines), summary, *blocks])


def as_html(
    names: Sequence[Hashable],
    columns: Mapping[str, Floats],
    summary: str,
    findings: Sequence[Finding],
) -> str:
    def tagged(tag: str, *texts: str) -> str:
        return "".join(f"<{tag}>{escape(text)}</{tag}>" for text in texts)

    header, *rows = _cells(names, columns)
    body = "".join(
        f"<tr>{tagged('th', name)}{tagged('td', *cells)}</tr>" for name, *cells in rows
    )
    items = "".join(
        tagged("dt", x.heading) + tagged("dd", x.evidence, x.advice) for x in findings
    )
    return (
        f"<table><thead><tr>{tagged('th', *header)}</tr></thead>"
        f"<tbody>{body}</tbody></table>{tagged('p', summary)}"
        + (f"<dl>{items}</dl>" if findings else tagged("p", "No findings."))
    )


def _cells(names: Sequence[Hashable], columns: Mapping[str, Floats]) -> list[list[str]]:
    table = np.column_stack(list(columns.values()))
    return [["parameter", *columns]] + [
        [str(name), *(f"{x:.6g}" for x in row)]
        for name, row in zip(names, table, strict=True)
    ]
