"""The command line, which Meson runs: python3 -m bindings header|wrappers TABLE OUTPUT."""

import argparse
import sys
from pathlib import Path

from . import table
from .c_header import header
from .c_wrappers import wrappers


def write(path: Path, text: str) -> None:
    # An unchanged file keeps its time, so that editing one topic rebuilds only that topic.
    if not path.exists() or path.read_text() != text:
        path.write_text(text)


def main() -> None:
    parser = argparse.ArgumentParser(prog="bindings", description="Generates the bindings of MPI from its table.")
    parser.add_argument("product", choices=["header", "wrappers"])
    parser.add_argument("table", type=Path, help="the folder of .api files")
    parser.add_argument("output", type=Path, help="the folder to write to")
    arguments = parser.parse_args()
    try:
        api = table.read(arguments.table)
    except table.TableError as error:
        sys.exit(str(error))
    if arguments.product == "header":
        write(arguments.output / "mpi.h", header(api))
    else:
        for topic, calls in api.topics.items():
            write(arguments.output / f"{topic}.cpp", wrappers(topic, calls))


if __name__ == "__main__":
    main()
