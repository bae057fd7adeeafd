"""The command line of ./dev."""

import argparse
import os
import signal
import sys
from pathlib import Path

from devtools import build, lint, testing
from devtools.commands import Failure, say
from devtools.project import ROOT


def parser() -> argparse.ArgumentParser:
    result = argparse.ArgumentParser(prog="./dev", description="Each command fetches what it needs on its first run.")
    commands = result.add_subparsers(dest="command", required=True, metavar="COMMAND")
    commands.add_parser("build", help="write dist/weir.jar")
    demo = commands.add_parser("demo", help="turn a git history into a graph and back into events, on real servers")
    demo.add_argument("repository", nargs="?", type=Path, default=ROOT, metavar="GIT_REPOSITORY")
    commands.add_parser("test", help="lint, unit tests, make distcheck and end-to-end tests")
    commands.add_parser("lint", help="check formatting, types and static analysis")
    commands.add_parser("format", help="reformat the C, Java and Python sources")
    commands.add_parser("unit", help="run the unit tests; CK_RUN_SUITE=NAME chooses those of one module")
    commands.add_parser(
        "e2e", help="build and run the end-to-end tests; further arguments go to pytest", add_help=False
    )
    soak = commands.add_parser("soak", help="inject random faults into real servers, and check that nothing is lost")
    soak.add_argument("seed", nargs="?", type=int, default=1, metavar="SEED")
    soak.add_argument("minutes", nargs="?", type=float, default=10, metavar="MINUTES")
    commands.add_parser(
        "pipelines", help="run the examples against real stores; further arguments go to pytest", add_help=False
    )
    commands.add_parser("bench", help="measure Weir beside its baselines; --help lists the options", add_help=False)
    return result


def main() -> int:
    arguments, extra = parser().parse_known_args()
    if extra and arguments.command not in ("e2e", "pipelines", "bench"):
        parser().error(f"unrecognized arguments: {' '.join(extra)}")
    tally = testing.Tally()
    match arguments.command:
        case "build":
            build.build()
        case "demo":
            # Imported late, since the database clients take longer to load than a build takes.
            from devtools.demo import demo

            demo(arguments.repository.resolve())
        case "bench":
            from bench.run import bench

            bench(extra)
        case "lint":
            lint.lint()
        case "format":
            lint.format_sources()
        case "unit":
            testing.unit(tally)
            return tally.report()
        case "e2e":
            testing.end_to_end(tally, extra)
            return tally.report()
        case "soak":
            os.environ |= {"WEIR_TEST_SEED": str(arguments.seed), "WEIR_TEST_MINUTES": str(arguments.minutes)}
            testing.end_to_end(tally, ["--capture=no", "tests/e2e/test_faults.py"])
            return tally.report()
        case "pipelines":
            testing.end_to_end(tally, ["tests/pipelines", *extra])
            return tally.report()
        case "test":
            testing.everything(tally)
            return tally.report()
    return 0


if __name__ == "__main__":
    try:
        sys.exit(main())
    except Failure as failure:
        say(str(failure))
        sys.exit(1)
    except KeyboardInterrupt:
        sys.exit(128 + signal.SIGINT)
