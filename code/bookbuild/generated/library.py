"""The reference of fisherkit, made from its docstrings."""

import inspect
from collections.abc import Iterator
from functools import cached_property
from typing import Any

from docstring_parser import (
    DocstringMeta,
    DocstringParam,
    DocstringRaises,
    DocstringReturns,
    DocstringStyle,
    parse,
)
from docstring_parser.common import DocstringExample

import fisherkit
from bookbuild.generated.markdown import layout
from bookbuild.project import BuildError

WIDTH = 84


def reference() -> str:
    """Functions first, then each class with its methods."""
    public = {name: getattr(fisherkit, name) for name in fisherkit.__all__}
    documented = [
        n for n, v in public.items() if inspect.isfunction(v) or inspect.isclass(v)
    ]
    blocks = []
    for name in sorted(documented, key=lambda n: (inspect.isclass(public[n]), n)):
        blocks.append(f"## `{name}` {{#library-{name} .unnumbered}}")
        blocks.append(_entry(f"fisherkit.{name}", public[name]))
        for member, value in _members(public[name]):
            blocks.append(f"### `{name}.{member}` {{.unnumbered}}")
            blocks.append(_entry(member, value))
    return "\n\n".join(blocks)


def _members(value: Any) -> Iterator[tuple[str, Any]]:
    """A class's methods, and those of its properties that have a docstring."""
    for name, member in vars(value).items() if inspect.isclass(value) else ():
        is_property = isinstance(member, property | cached_property) and member.__doc__
        if (is_property or inspect.isfunction(member)) and not name.startswith("_"):
            yield name, member


def signature(name: str, function: Any) -> str:
    """The call without annotations, one argument a line if it is long."""
    parameters = [
        parameter.replace(annotation=parameter.empty)
        for parameter in inspect.signature(function).parameters.values()
        if parameter.name != "self"
    ]
    arguments = str(inspect.Signature(parameters))
    if len(name + arguments) > WIDTH:
        arguments = f"(\n    {arguments[1:-1]}\n)"
    return name + arguments


def _entry(name: str, value: Any) -> str:
    return layout("library", "\n\n".join(_blocks(name, value)))


def _blocks(name: str, value: Any) -> Iterator[str]:
    text = inspect.getdoc(value)
    if not text:
        raise BuildError(f"{name} is public, so it needs a docstring")
    if inspect.isfunction(value):
        yield layout("signature", f"```python\n{signature(name, value)}\n```")
    docstring = parse(text, DocstringStyle.NUMPYDOC)
    yield docstring.description or ""
    sections: dict[str, list[str]] = {}
    for item in docstring.meta:
        sections.setdefault(item.args[0], []).append(_item(item))
    for kind, items in sections.items():
        title = "Parameters" if kind == "param" else kind.capitalize()
        title = "Attributes" if kind == "attribute" else title.replace("_", " ")
        yield layout("field", title)
        if kind == "examples":
            yield layout("demo", "```python\n" + "\n".join(items) + "\n```")
        else:
            yield from items


def _item(item: DocstringMeta) -> str:
    description = item.description or ""
    if isinstance(item, DocstringExample):
        return "\n".join(filter(None, [item.snippet, description]))
    if isinstance(item, DocstringParam):
        optional = ", optional" if item.is_optional else ""
        term = f"**`{item.arg_name}`** (*{item.type_name}{optional}*)"
        term = term if item.type_name else f"**`{item.arg_name}`**"
    elif isinstance(item, DocstringReturns | DocstringRaises):
        term = f"*{item.type_name}*"
    else:
        return description
    return layout("item", ": ".join(filter(None, [term, description])))
