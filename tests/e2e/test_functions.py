"""Native functions, declared by editing a running server's streams.conf."""

import math
import zlib
from concurrent.futures import ThreadPoolExecutor

import pytest
from neo4j.exceptions import ClientError

from devtools import toolchain
from devtools.commands import output_of
from devtools.project import ROOT
from support import create_topic, produce, status, unique_name, wait_until

EXAMPLE = ROOT / "examples" / "native-function"
SQUARES = """
#include <stdlib.h>
static int unfreed;
long *squares(int n, size_t *length) {
    long *items = malloc(n * sizeof *items + 1);
    for (int i = 0; i < n; i++) items[i] = (long)i * i;
    *length = n;
    unfreed++;
    return items;
}
void release(void *items) { unfreed--; free(items); }
int count_unfreed(void) { return unfreed; }
"""
WORKING = {
    "math.erf": "double erf(double) from libm.so.6",
    "text.length": "size_t strlen(const char *) from libc.so.6",
    "c.abs": "int abs(int n) from libc.so.6",
    "c.copy": "char *strdup(const char *s) from libc.so.6 freed by free",
    "c.crc": "unsigned long crc32(unsigned long, const unsigned char *, unsigned) from {zlib}",
    "c.squares": "long *squares(int n, size_t *length) from ./libsquares.so freed by release",
    "c.bytes": "uint8_t *squares(int n, size_t *length) from ./libsquares.so freed by release",
    "c.unfreed": "int count_unfreed(void) from ./libsquares.so",
}
BROKEN = {
    "bad.library": ("int abs(int) from libnowhere.so", "libnowhere.so"),
    "bad.symbol": ("int nothing_here(int) from libc.so.6", "no symbol nothing_here"),
    "bad.prototype": ("int printf(const char *, ...) from libc.so.6", "variable number"),
    "undotted": ("int abs(int) from libc.so.6", "with a dot"),
    "point.distance": ("int abs(int) from libc.so.6", "already taken"),
    "date.truncate": ("int abs(int) from libc.so.6", "already taken"),
    "streams.status": ("int abs(int) from libc.so.6", "already taken"),
}


def compile_library(source, library):
    output_of([toolchain.gnu_tool("gcc"), "-O2", "-shared", "-fPIC", "-o", library, source, "-lm"])


def value_of(neo4j, expression, **parameters):
    return neo4j.run(f"RETURN {expression} AS value", **parameters)[0]["value"]


def rewrite(neo4j, content):
    reloads = neo4j.log().count("the changed settings are in force")
    neo4j.write_streams_conf(content)
    wait_until(lambda: neo4j.log().count("the changed settings are in force") > reloads)


@pytest.fixture(scope="module")
def declared(neo4j):
    """Yields the file's content."""
    conf = neo4j.home / "conf"
    (conf / "squares.c").write_text(SQUARES)
    compile_library(conf / "squares.c", conf / "libsquares.so")
    compile_library(EXAMPLE / "geo.c", conf / "libgeo.so")
    original = (conf / "streams.conf").read_text()
    declarations = WORKING | {name: declaration for name, (declaration, _) in BROKEN.items()}
    lines = "".join(f"streams.function.{name}={text}\n" for name, text in declarations.items())
    content = original + "\n" + lines.format(zlib=toolchain.libraries() / "lib" / "libz.so.1")
    rewrite(neo4j, content)
    yield content
    rewrite(neo4j, original)


def test_values_pass_both_ways(neo4j, declared):
    assert value_of(neo4j, "[math.erf(0.5), math.erf(1)]") == pytest.approx([math.erf(0.5), math.erf(1)])
    assert value_of(neo4j, "[text.length('hé'), c.abs(-3), c.copy('🌊')]") == [3, 3, "🌊"]
    assert value_of(neo4j, "[math.erf(null), c.copy(null), c.crc(0, null)]") == [None] * 3
    data = bytes(range(256)) * 100
    assert value_of(neo4j, "[c.crc(0, $data), c.crc(0, 'é')]", data=data) == [
        zlib.crc32(data),
        zlib.crc32("é".encode()),
    ]
    assert value_of(neo4j, "[c.squares(4), c.squares(0), c.bytes(2)]") == [[0, 1, 4, 9], [], b"\0\0"]
    assert value_of(neo4j, "c.unfreed()") == 0


@pytest.mark.parametrize("number", [2**31, 1.5, 1e30, "1"])
def test_what_does_not_fit_is_an_error(neo4j, declared, number):
    with pytest.raises(ClientError):
        value_of(neo4j, "c.abs($number)", number=number)
    with pytest.raises(ClientError):
        neo4j.run("UNWIND $rows AS row RETURN c.abs(row.number)", rows=[{"number": number}])


def test_signatures_are_shown(neo4j, declared):
    rows = neo4j.run("SHOW USER DEFINED FUNCTIONS YIELD name, signature")
    signatures = {row["name"]: row["signature"] for row in rows}
    assert signatures.keys() == WORKING.keys()
    assert signatures["math.erf"] == "math.erf(argument1 :: FLOAT) :: FLOAT"
    assert signatures["c.squares"] == "c.squares(n :: INTEGER | FLOAT) :: LIST<INTEGER>"


def test_a_bad_declaration_is_reported_and_disturbs_nothing(neo4j, declared):
    rows = status(neo4j)
    for name, (_, cause) in BROKEN.items():
        assert (rows[name]["kind"], rows[name]["state"]) == ("function", "FAILED")
        assert cause in rows[name]["lastError"]
        assert "streams.conf, line" in rows[name]["lastError"]
    assert not rows.keys() & WORKING.keys()
    assert value_of(neo4j, "point.distance(point({x: 0, y: 0}), point({x: 3, y: 4}))") == 5


def test_a_procedure_cannot_declare_one(neo4j, declared):
    with pytest.raises(ClientError, match=r"only in streams\.conf"):
        neo4j.run("CALL streams.configuration.set({`streams.function.c.x`: 'int abs(int) from libc.so.6'})")


def test_a_reload_replaces_and_removes_while_queries_call(neo4j, declared):
    query = """UNWIND range(1, 2000) AS i WITH 'n' + i AS s
        WHERE c.copy(s) = s AND c.abs(-size(s)) = size(s) RETURN count(*) AS n"""
    assert value_of(neo4j, "[math.erf(4), text.length('')]") == [pytest.approx(1), 0]
    changed = declared.replace("double erf(", "double sqrt(").replace("streams.function.text.length", "#")
    with ThreadPoolExecutor(4) as pool:
        reload = pool.submit(rewrite, neo4j, changed)

        def call_until_reloaded(_):
            while not reload.done():
                assert neo4j.run(query) == [{"n": 2000}]

        list(pool.map(call_until_reloaded, range(3)))
        reload.result()
    with pytest.raises(ClientError, match=r"Unknown function 'text\.length'"):
        value_of(neo4j, "[math.erf(4), text.length('')]")
    assert value_of(neo4j, "math.erf(4)") == 2
    rewrite(neo4j, declared)
    assert value_of(neo4j, "[math.erf(4), text.length('')]") == [pytest.approx(1), 0]


def test_the_example_runs_in_a_sink_template(neo4j, kafka, declared):
    topic = create_topic(kafka, unique_name())
    example = (EXAMPLE / "streams.conf").read_text()
    place = {"name": topic, "latitude": 57.64911, "longitude": 10.40744, "position": [3, 4]}
    rewrite(neo4j, example.replace("localhost:9092", kafka.address).replace("cypher.places", f"cypher.{topic}"))
    try:
        produce(kafka, topic, [place])
        query = "MATCH (p:Place {name: $name})-[:IN]->(c:Cell) RETURN c.hash AS hash, p.fromOrigin AS distance"
        assert wait_until(lambda: neo4j.run(query, name=topic)) == [{"hash": "u4pruy", "distance": 5}]
    finally:
        rewrite(neo4j, declared)
        neo4j.run("MATCH (n:Place|Cell) DETACH DELETE n")
