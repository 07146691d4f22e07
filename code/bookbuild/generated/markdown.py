"""Small pieces of Pandoc's Markdown."""

from collections.abc import Iterable, Sequence


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def series(words: Sequence[str]) -> str:
    """As in "a, b and c"."""
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def layout(style: str, body: str) -> str:
    """A block in one of the theme's styles."""
    return f':::: {{.layout style="{style}"}}\n{body}\n::::'


def table(
    columns: Sequence[tuple[str, str, int]], rows: Iterable[Sequence[str]]
) -> str:
    """Each column is a heading, "l" or "r" for its alignment, and a relative width."""
    rules = [
        f":{'-' * width}" if side == "l" else f"{'-' * width}:"
        for _, side, width in columns
    ]
    lines = [[heading for heading, _, _ in columns], rules, *rows]
    return "\n".join(f"|{'|'.join(line)}|" for line in lines)
