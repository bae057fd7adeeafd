"""The command line of ./dev bench."""

import argparse
import importlib
import json
import pkgutil
import tempfile
from dataclasses import asdict
from pathlib import Path

from bench import sections
from bench.chart import chart
from bench.rig import Rig, Row
from devtools import build
from devtools.releases import LINES

NAMES = [module.name for module in pkgutil.iter_modules(sections.__path__)]


def parse(arguments: list[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="./dev bench")
    parser.add_argument("sections", nargs="*", metavar="SECTION", help=f"any of {', '.join(NAMES)}; the default is all")
    parser.add_argument("--line", choices=LINES, default=next(iter(LINES)), help="the line of Neo4j")
    parser.add_argument("--scale", type=float, default=1, help="multiplies every size")
    parser.add_argument("--seed", type=int, default=0, help="chooses other records")
    parser.add_argument("--only", default="", metavar="REGEX", help="takes only the measures whose names match")
    parser.add_argument("--json", type=Path, metavar="FILE", help="also writes the rows there")
    parser.add_argument("--chart", type=Path, metavar="FILE", help="draws the rates of the sink's section, as SVG")
    options = parser.parse_args(arguments)
    if unknown := set(options.sections) - set(NAMES):
        parser.error(f"no such section: {', '.join(sorted(unknown))}")
    if not options.scale > 0:
        parser.error("the scale must be above zero")
    return options


def figure(value: float | None) -> str:
    return "" if value is None else f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def line_of(row: Row) -> str:
    ratio = "" if row.ratio is None else f"{row.ratio:.2f}"
    target = "" if row.target is None else f"{row.target}: {'met' if row.is_met else 'MISSED'}"
    return (
        "| " + " | ".join([row.name, row.unit, figure(row.weir), figure(row.baseline), ratio, target, row.note]) + " |"
    )


def bench(arguments: list[str]) -> None:
    options = parse(arguments)
    build.build()
    results: dict[str, list[Row]] = {}
    for name in options.sections or NAMES:
        section = importlib.import_module(f"{sections.__name__}.{name}")
        print(f"\n{section.__doc__}\n\n| Measure | Unit | Weir | Baseline | Ratio | Target | Notes |\n{'| --- ' * 7}|")
        with (
            tempfile.TemporaryDirectory(prefix="weir-bench-") as folder,
            Rig(Path(folder), options.line, options.scale, options.seed, options.only) as rig,
        ):
            for row in section.run(rig):
                print(line_of(row), flush=True)
                results.setdefault(name, []).append(row)
    if options.json:
        options.json.write_text(json.dumps(results, indent=1, default=asdict))
    if options.chart:
        options.chart.write_text(chart([row for row in results.get("sink", []) if row.unit == "records/s"]))
