"""The command line. Run it in the book's root."""

import argparse
import sys
from pathlib import Path

from bookbuild.preview import preview
from bookbuild.project import BuildError, Project
from bookbuild.published import record_labels
from bookbuild.render import FORMATS
from bookbuild.steps import build, finish, prepare


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m bookbuild")
    commands = parser.add_subparsers(dest="command", required=True)
    commands.add_parser("build", help="verify, render and write _book/")
    commands.add_parser("prepare", help="verify and run the cells (Quarto calls this)")
    commands.add_parser("finish", help="complete and publish (Quarto calls this)")
    commands.add_parser("record-labels", help="make new results' labels permanent")
    command = commands.add_parser("preview", help="render chapters without verifying")
    command.add_argument("chapters", type=Path, nargs="+")
    command.add_argument("out", type=Path, help="the folder to write to")
    command.add_argument("--to", choices=FORMATS, help="the default is both")
    options = parser.parse_args()
    if not Path("_quarto.yml").exists():
        parser.error("no _quarto.yml here: run this in the book's root")
    if options.command == "preview" and options.out.suffix == ".qmd":
        parser.error("the last argument is the folder to write to, not a chapter")
    project = Project(Path.cwd())
    try:
        match options.command:
            case "build":
                build(project)
            case "prepare":
                prepare(project)
            case "finish":
                finish(project)
            case "record-labels":
                print(f"{len(record_labels(project))} new labels recorded")
            case "preview":
                formats = [options.to] if options.to else list(FORMATS)
                preview(project, options.chapters, options.out, formats)
    except BuildError as error:
        sys.exit(f"\n{error}\n")


if __name__ == "__main__":
    main()
