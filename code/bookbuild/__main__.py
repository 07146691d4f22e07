"""The command line. Run it from the book's root."""

import argparse
import sys
from pathlib import Path

from bookbuild.preview import preview
from bookbuild.project import BuildError

FORMATS = {"html": ["html"], "pdf": ["typst"], "both": ["html", "typst"]}


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m bookbuild")
    commands = parser.add_subparsers(dest="command", required=True)
    command = commands.add_parser("preview", help="render chapters without verifying")
    command.add_argument("chapters", type=Path, nargs="+")
    command.add_argument("out", type=Path, help="the folder to write to")
    command.add_argument("--to", choices=FORMATS, default="both")
    arguments = parser.parse_args()
    try:
        preview(Path.cwd(), arguments.chapters, arguments.out, FORMATS[arguments.to])
    except BuildError as error:
        sys.exit(str(error))


main()
