"""A native function, beside the same function as a Java user function."""

import statistics
from collections.abc import Iterator
from pathlib import Path
from zipfile import ZipFile

from bench.rig import Rig, Row, Target, expect, seconds_of, settle
from devtools import toolchain
from devtools.commands import output_of
from devtools.project import JAR
from devtools.releases import LINES

WARM_UP, ROUNDS = 10, 21


def baseline_plugin(rig: Rig) -> Path:
    line = LINES[rig.line]
    javac = toolchain.java_home(line.java_release) / "bin" / "javac"
    source = Path(__file__).with_name("Floor.java")
    output_of([javac, "-proc:none", "--class-path", line.jars() / "*", "-d", rig.folder, source])
    with ZipFile(rig.folder / "floor.jar", "w") as jar:
        jar.write(rig.folder / "bench" / "Floor.class", "bench/Floor.class")
    return rig.folder / "floor.jar"


def run(rig: Rig) -> Iterator[Row]:
    if not rig.wants("function call"):
        return
    declaration = {"streams.function.native.floor": "double floor(double x) from libm.so.6"}
    neo4j = rig.new_neo4j(declaration, [JAR, baseline_plugin(rig)]).start()
    calls = rig.sized(1_000_000)

    def microseconds_a_row(function: str) -> float:
        def query() -> None:
            rows = neo4j.run(f"UNWIND range(1, $calls) AS i RETURN sum({function}(i + 0.5)) AS total", calls=calls)
            expect(rows[0]["total"] == calls * (calls + 1) / 2, f"{function} gave a wrong sum")

        return 1e6 * seconds_of(query) / calls

    def medians(rounds: int) -> list[float]:
        pairs = [[microseconds_a_row(name) for name in ("native.floor", "java.floor")] for _ in range(rounds)]
        return [statistics.median(times) for times in zip(*pairs, strict=True)]

    medians(WARM_UP)
    settle(neo4j)
    native, java = medians(ROUNDS)
    yield Row(
        "function call, with its row", "µs", native, java, note=f"the median of {ROUNDS} queries of {calls:,} calls"
    )
    yield Row("function call, beyond Java's", "µs", native - java, target=Target(0.2, at_least=False))
