"""./dev lint and ./dev format"""

import re
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path

from devtools import javac, toolchain
from devtools.cache import CACHE, fingerprint, refreshed
from devtools.commands import CORES, Failure, output_of, say
from devtools.project import ROOT, sources
from devtools.toolchain import python_tool

CLANG_FORMATTED = (".c", ".h", ".java")


def format_sources() -> None:
    output_of([python_tool("clang-format"), "-i", *sources(*CLANG_FORMATTED)])
    output_of([python_tool("ruff"), "check", "--select=I", "--fix"])
    output_of([python_tool("ruff"), "format"])


def lint() -> None:
    """Runs every check, so that one run shows all that is wrong."""
    typed = [file for file in sources(".py") if not file.is_relative_to(ROOT / "tests")]
    checks: dict[str, Callable[[], object]] = {
        "ruff check": lambda: output_of([python_tool("ruff"), "check"]),
        "ruff format": lambda: output_of([python_tool("ruff"), "format", "--check"]),
        "mypy": lambda: output_of([python_tool("mypy"), *typed]),
        "shellcheck": lambda: output_of([python_tool("shellcheck"), "dev", ".ci/run", *sources(".sh")]),
        "clang-format": lambda: output_of(
            [python_tool("clang-format"), "--dry-run", "--Werror", *sources(*CLANG_FORMATTED)]
        ),
        "javac": javac.adapter_classes,
        "clang-tidy": _clang_tidy,
    }
    failed = []
    for name, check in checks.items():
        try:
            check()
            say(f"ok    {name}")
        except Failure as failure:
            say(f"{failure}\nFAIL  {name}")
            failed.append(name)
    if failed:
        raise Failure(f"lint failed: {', '.join(failed)}")


@cache
def _with_includes(file: Path) -> frozenset[Path]:
    included = (ROOT / name for name in re.findall(r'^#include "(.+)"', file.read_text(), re.MULTILINE))
    return frozenset([file]).union(*map(_with_includes, included))


def _clang_tidy() -> None:
    """A file that passed, in any checkout, is checked again only once it, its headers or the settings have changed."""
    jni = toolchain.java_home(17) / "include"
    includes = [f"-isystem{folder}" for folder in (toolchain.libraries() / "include", jni, jni / "linux")]
    flags = ["-std=c11", "-D_GNU_SOURCE", "-I.", f"--sysroot={toolchain.sysroot()}", *includes]
    # A third of the analyser's usual budget of paths for each function, which keeps a first run to a few minutes.
    flags += ['-DPACKAGE_VERSION="0"', "-Xclang", "-analyzer-config", "-Xclang", "max-nodes=75000"]
    program = python_tool("clang-tidy")
    settings = [*ROOT.glob(".clang-tidy"), *ROOT.glob("tests/*/.clang-tidy")]

    def findings(file: Path) -> str:
        def check(_: Path) -> None:
            output_of([program, "--quiet", file.relative_to(ROOT), "--", *flags])

        key = fingerprint((program, flags, [each.read_bytes() for each in (*settings, *sorted(_with_includes(file)))]))
        try:
            refreshed(CACHE / "clang-tidy" / key, key, check)
        except Failure as failure:
            return f"{failure}\n"
        return ""

    with ThreadPoolExecutor(CORES) as pool:
        if report := "".join(pool.map(findings, sources(".c"))):
            raise Failure(report.rstrip())
