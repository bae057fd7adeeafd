"""The examples of docs/strategies.md, and what strategies do that takes a real database to see."""

import json
import re

import pytest

from devtools.project import ROOT
from graphs import drain, drained, snapshot, wipe
from support import Record, create_topic, produce, read_topic, status, unique_name, wait_until

EXAMPLES = re.findall(
    r"```properties\n(.*?)=(.*?)\n```\n```json\n(.*?)```\n```cypher\n(.*?)```",
    (ROOT / "docs" / "strategies.md").read_text(encoding="utf-8"),
    re.DOTALL,
)


@pytest.fixture
def topic(neo4j, kafka):
    wipe(neo4j)
    yield create_topic(kafka, unique_name())
    wipe(neo4j)


def cud(op, ids, **properties):
    return {"type": "node", "op": op, "labels": ["Boat"], "ids": ids, "properties": properties}


def test_every_strategy_has_an_example():
    assert len({setting for setting, *_ in EXAMPLES}) == 6


@pytest.mark.parametrize(("setting", "value", "lines", "graph"), EXAMPLES, ids=[example[0] for example in EXAMPLES])
def test_example(neo4j, kafka, topic, setting, value, lines, graph):
    neo4j.run(graph)
    expected = snapshot(neo4j)
    wipe(neo4j)
    keyed = [line.rpartition(" -> ") for line in lines.splitlines()]
    produce(kafka, topic, [Record(json.loads(text), key.encode() or None) for key, _, text in keyed])
    drain(
        neo4j, kafka, topic, {setting: topic} if value.isalpha() else {f"{setting.rpartition('.')[0]}.{topic}": value}
    )
    assert snapshot(neo4j) == expected


def test_a_template_sees_all_of_a_record(neo4j, kafka, topic):
    template = (
        "CREATE (l:Log {key: __key.n, value: __value, via: __header.via, at: __timestamp.epochMillis}) "
        "RETURN l.key // a comment"
    )
    produce(
        kafka, topic, [Record([1, 2], {"n": 1}, {"via": "radio"}, timestamp=1234), Record(None, {"n": 2}, timestamp=5)]
    )
    drain(neo4j, kafka, topic, {f"streams.sink.topic.cypher.{topic}": template})
    assert neo4j.run("MATCH (l:Log) RETURN l ORDER BY l.key") == [
        {"l": {"key": 1, "value": [1, 2], "via": "radio", "at": 1234}},
        {"l": {"key": 2, "at": 5}},
    ]


@pytest.mark.parametrize(
    ("strategy", "text"),
    [("cypher", "MERGE (:`Sail boat` {name: trim(event.name)})"), ("pattern.node", "`Sail boat`{!name}")],
)
def test_a_missing_index_is_named_until_it_exists(neo4j, kafka, topic, strategy, text):
    statement = "CREATE INDEX FOR (n:`Sail boat`) ON (n.name)"
    produce(kafka, topic, [{"name": "Tern"}])
    with drained(neo4j, kafka, topic, {f"streams.sink.topic.{strategy}.{topic}": text}):
        wait_until(lambda: statement in str(status(neo4j)))
        neo4j.run(statement)
        wait_until(lambda: statement not in str(status(neo4j)))


def test_a_value_too_long_for_an_index_fails_alone(neo4j, kafka, topic):
    neo4j.run("CREATE CONSTRAINT FOR (b:Boat) REQUIRE b.name IS UNIQUE")
    neo4j.run("CREATE INDEX FOR (b:Boat) ON (b.note)")
    neo4j.run("CREATE FULLTEXT INDEX tales FOR (b:Boat) ON EACH [b.tale]")
    neo4j.run("CALL db.awaitIndexes()")
    long = "x" * 10_000
    records = [
        cud("merge", {"name": long}),
        cud("merge", {"name": "Auk"}, note=long),
        cud("merge", {"name": "Tern"}, note="short", log=long),
        cud("merge", {"name": "Skua"}, tale="a stormy night"),
    ]
    produce(kafka, topic, records)
    dead = create_topic(kafka, unique_name())
    errors = {"streams.sink.errors.tolerance": "all", "streams.sink.errors.deadletterqueue.topic.name": dead}
    drain(neo4j, kafka, topic, {"streams.sink.topic.cud": topic} | errors)
    assert [letter.json for letter in read_topic(kafka, dead)] == records[:2]
    assert neo4j.run("MATCH (b:Boat {note: 'short'}) USING INDEX b:Boat(note) RETURN b.name AS name") == [
        {"name": "Tern"}
    ]
    assert neo4j.run("CALL db.index.fulltext.queryNodes('tales', 'stormy') YIELD node RETURN node.name AS name") == [
        {"name": "Skua"}
    ]


def test_relationships_of_dense_nodes_are_found_from_either_side(neo4j, kafka, topic):
    neo4j.run(
        "CREATE (a:Boat {name: 'a'}), (b:Boat {name: 'b'}), (a)-[:TOWS]->(b) WITH a, b UNWIND range(1, 80) AS i "
        "CREATE (a)-[:TOWS]->(:Boat {name: i})-[:TOWS]->(b)"
    )
    pairs = [("a", "b"), ("b", "a"), (7, "b"), *(("a", i) for i in range(1, 41))]
    produce(kafka, topic, [{"from": start, "to": end, "seen": True} for start, end in pairs])
    pattern = {f"streams.sink.topic.pattern.relationship.{topic}": "Boat{!name: from} TOWS Boat{!name: to}"}
    for batch in ("1000", "2"):
        neo4j.run("MATCH ()-[r]->() REMOVE r.seen")
        drain(neo4j, kafka, topic, pattern | {"kafka.max.poll.records": batch})
        assert neo4j.run("MATCH ()-[r]->() RETURN count(r) AS all, count(r.seen) AS seen") == [{"all": 162, "seen": 43}]
        pattern[f"streams.sink.topic.pattern.relationship.{topic}"] += " "
