"""Install pinned programs from conda-forge inside the virtual environment."""

import asyncio
import shlex
import shutil
import sys
from pathlib import Path

BOOK_TOOLS = Path(sys.prefix) / "book-tools"
QUARTO = Path(sys.prefix) / "bin" / "quarto"

TOOLSETS = {
    "book-tools": [
        "quarto==1.9.38",
        "pandoc==3.8.3",
        "typst==0.14.2",
        "mathjax==3.2.2",
    ],
    "validators": ["actionlint==1.7.12", "cffconvert==2.0.0"],
}


def install(toolset: str) -> None:
    """Install one of `TOOLSETS` afresh, so that an interrupted install does no harm."""
    import rattler  # Only the set-up needs it, and `make test` does not install it.

    prefix = Path(sys.prefix) / toolset
    if prefix.exists():
        shutil.rmtree(prefix)
    records = asyncio.run(
        rattler.solve(
            ["conda-forge"],
            TOOLSETS[toolset],
            virtual_packages=rattler.VirtualPackage.detect(),
        )
    )
    asyncio.run(rattler.install(records, prefix, show_progress=False))
    if prefix == BOOK_TOOLS:
        QUARTO.write_text(launcher(BOOK_TOOLS, QUARTO.parent), encoding="utf-8")
        QUARTO.chmod(0o755)


def launcher(tools: Path, scripts: Path) -> str:
    """Return a shell script that runs the Quarto in `tools` with `scripts` on PATH.

    It stands in for conda's activation scripts, which break on a path with spaces.
    """
    [dom_parser] = tools.glob("lib/deno_dom.*")
    variables = {
        "QUARTO_DENO": tools / "bin/deno",
        "QUARTO_DENO_DOM": dom_parser,
        "QUARTO_PANDOC": tools / "bin/pandoc",
        "QUARTO_ESBUILD": tools / "bin/esbuild",
        "QUARTO_TYPST": tools / "bin/typst",
        "QUARTO_DART_SASS": tools / "bin/sass",
        "QUARTO_SHARE_PATH": tools / "share/quarto",
        # The PDF must not depend on which fonts a machine happens to have.
        "TYPST_IGNORE_SYSTEM_FONTS": "true",
    }
    lines = [
        "#!/bin/sh",
        *(f"export {name}={shlex.quote(str(v))}" for name, v in variables.items()),
        f'export PATH={shlex.quote(str(scripts))}:"$PATH"',
        f'exec {shlex.quote(str(tools / "bin/quarto"))} "$@"',
    ]
    return "\n".join(lines) + "\n"


if __name__ == "__main__":
    install(sys.argv[1])
