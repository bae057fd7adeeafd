"""Random batches leave the graph that plain Cypher leaves, run one record at a time, and fail on the same records."""

import os
import random

import pytest
from neo4j.exceptions import ClientError

from graphs import drain, snapshot, wipe
from support import Record, create_topic, produce, read_topic, unique_name

SEED = int(os.environ.get("WEIR_TEST_SEED", "1"))
SCHEMAS = {
    "bare": [],
    "indexed": [
        "CREATE INDEX FOR (n:A) ON (n.k)",
        "CREATE INDEX FOR (n:B) ON (n.k, n.u)",
        "CREATE INDEX FOR ()-[r:R]-() ON (r.k)",
    ],
    "constrained": [
        "CREATE CONSTRAINT FOR (n:A) REQUIRE n.k IS UNIQUE",
        "CREATE CONSTRAINT FOR (n:A) REQUIRE n.u IS UNIQUE",
        "CREATE CONSTRAINT FOR (n:B) REQUIRE (n.k, n.u) IS UNIQUE",
        "CREATE CONSTRAINT FOR ()-[r:R]-() REQUIRE r.u IS UNIQUE",
    ],
}
# Few, so that records collide; and some that Cypher calls equal.
KEYS = [1, 2, 3, 4, 1.0, 2.5, "1", "é", True, [1, 2], [1.0, 2.0]]
SELECTORS = [(["A"], "k")] * 4 + [(["A"], "u"), (["B"], "ku"), (["B"], "k"), (["A", "B"], "k"), ([], "k")]


TEMPLATES = [
    "MERGE (a:A {k: event.from}) ON CREATE SET a.made = event.seq ON MATCH SET a.seen = event.seq, a:Seen "
    "SET a += event.some MERGE (b:A {k: event.to}) MERGE (a)-[r:R {k: 1}]->(b) ON MATCH SET r = event.some",
    "MATCH (a:A {k: event.from}), (b {k: event.to}) SET b.k = event.some.k, b.seq = event.seq, a.u = event.some.u "
    "CREATE (c:B {k: event.from, u: event.some.u}), (c)<-[:R {u: event.some.a, note: 'x'}]-(a)",
]


def some_properties(rng, seq):
    return {"seq": seq} | {name: rng.choice([*KEYS, None, None]) for name in "kuab" if rng.random() < 0.3}


def some_selector(rng):
    labels, names = rng.choice(SELECTORS)
    return {"labels": labels, "ids": {name: rng.choice(KEYS) for name in names}}


def some_cud(rng, seq):
    op = rng.choices(["create", "merge", "update", "delete"], [2, 5, 3, 2])[0]
    record = {"op": op, "properties": some_properties(rng, seq)}
    if rng.random() < 0.5:
        return record | some_selector(rng) | {"type": "node", "detach": rng.random() < 0.5}
    ends = {"merge": ["match", "merge", "merge", "create"], "update": ["match", "merge"], "delete": ["match"]}
    for side in ("from", "to"):
        record[side] = some_selector(rng) | {"op": rng.choice(ends.get(op, ends["merge"]))}
    ids = {"k": rng.choice(KEYS[:5])} if op != "create" and rng.random() < 0.4 else {}
    return record | {"type": "relationship", "rel_type": rng.choice("RRS"), "ids": ids}


def repeat_ends(rng, records):
    """Two random ends seldom meet twice."""
    links = [record for record in records if record["type"] == "relationship"]
    for place, link in enumerate(links):
        if place and rng.random() < 0.6:
            earlier = rng.choice(links[max(0, place - 4) : place])
            for side in ("from", "to"):
                link[side] = earlier[side] | {"op": link[side]["op"]}
    return records


def keyed(ids):
    return "{" + ", ".join(f"{name}: $ids.{name}" for name in ids) + "}"


def clause(op):
    return {"create": "CREATE", "merge": "MERGE"}.get(op, "MATCH")


def find_nodes(tx, selector):
    query = (
        f"{clause(selector['op'])} (n{''.join(':' + label for label in selector['labels'])} {keyed(selector['ids'])})"
    )
    return tx.run(query + " RETURN elementId(n)", ids=selector["ids"]).value()


def edit(tx, found, record, pattern):
    action = f"SET x {record.get('assign', '+=')} $properties"
    if record["op"] == "delete":
        action = "DETACH DELETE x" if record.get("detach") else "DELETE x"
    for each in found:
        tx.run(
            f"MATCH {pattern} WHERE elementId(x) = $id {action}", id=each, properties=record.get("properties")
        ).consume()


def run_in_cypher(tx, record):
    """A clause to a statement, which keeps the queries few enough to be cached."""
    if record["type"] == "node":
        edit(tx, find_nodes(tx, record | {"ids": {}} if record["op"] == "create" else record), record, "(x)")
        return
    query = (
        "MATCH (a) WHERE elementId(a) = $a MATCH (b) WHERE elementId(b) = $b "
        f"{clause(record['op'])} (a)-[r:{record['rel_type']} {keyed(record['ids'])}]->(b) RETURN elementId(r)"
    )
    for start in find_nodes(tx, record["from"]):
        for end in find_nodes(tx, record["to"]):
            edit(tx, tx.run(query, a=start, b=end, ids=record["ids"]).value(), record, "()-[x]->()")


def failures_in_cypher(neo4j, records, run):
    failed = []
    with neo4j.driver.session() as session:
        for index, record in enumerate(records):
            try:
                with session.begin_transaction() as tx:
                    run(tx, record)
            except ClientError as error:
                assert error.code.rpartition(".")[2] in ("ConstraintValidationFailed", "SemanticError", "TypeError")
                failed.append(index)
    return failed


@pytest.fixture(params=SCHEMAS)
def schema(request, neo4j):
    wipe(neo4j)
    for statement in [*SCHEMAS[request.param], "CALL db.awaitIndexes()"]:
        neo4j.run(statement)
    yield request.param
    wipe(neo4j)


def compare(neo4j, kafka, settings_for, messages, records, batch, run=run_in_cypher, setup="RETURN 1"):
    neo4j.run(setup)
    failed = failures_in_cypher(neo4j, records, run)
    expected = snapshot(neo4j)
    neo4j.run("MATCH (n) DETACH DELETE n")
    neo4j.run(setup)
    topic, dead = (create_topic(kafka, unique_name()) for _ in range(2))
    produce(kafka, topic, [Record(value, key, {"index": str(i)}) for i, (key, value) in enumerate(messages)])
    errors = {"streams.sink.errors.tolerance": "all", "streams.sink.errors.deadletterqueue.topic.name": dead}
    drain(neo4j, kafka, topic, settings_for(topic) | errors | {"kafka.max.poll.records": str(batch)})
    assert sorted({int(letter.headers["index"]) for letter in read_topic(kafka, dead)}) == failed
    assert snapshot(neo4j) == expected
    assert expected and len(failed) < len(records) / 2


def test_cud(neo4j, kafka, line, schema):
    rng = random.Random(f"{SEED} {line} {schema}")
    records = repeat_ends(rng, [some_cud(rng, seq) for seq in range(160)])
    messages = [(None, record) for record in records]
    compare(neo4j, kafka, lambda topic: {"streams.sink.topic.cud": topic}, messages, records, rng.choice([13, 40]))


@pytest.mark.parametrize("schema", ["constrained"], indirect=True)
def test_node_pattern(neo4j, kafka, line, schema):
    rng = random.Random(f"{SEED} {line} node")
    messages, records = [], []
    for seq in range(100):
        ids = {"k": rng.choice(KEYS)}
        value = None if rng.random() < 0.15 else some_properties(rng, seq) | ids
        messages.append((ids, value))
        node = {"type": "node", "labels": ["A"], "ids": ids, "detach": True}
        records.append(node | {"op": "merge" if value else "delete", "assign": "=", "properties": value})
    compare(neo4j, kafka, lambda topic: {f"streams.sink.topic.pattern.node.{topic}": "A{!k}"}, messages, records, 25)


@pytest.mark.parametrize("schema", ["constrained"], indirect=True)
def test_relationship_pattern(neo4j, kafka, line, schema):
    rng = random.Random(f"{SEED} {line} relationship")
    messages, records = [], []
    for seq in range(100):
        key = {name: rng.choice(KEYS[2:5]) for name in ("from", "to", "k")}
        properties = None if rng.random() < 0.2 else some_properties(rng, seq) | {"k": key["k"]}
        messages.append((key, properties and properties | key))
        ends = {
            side: {"labels": ["A"], "ids": {"k": key[side]}, "op": "merge" if properties else "match"}
            for side in ("from", "to")
        }
        link = {"type": "relationship", "rel_type": "R", "ids": {"k": key["k"]}, "assign": "="}
        records.append(link | ends | {"op": "merge" if properties else "delete", "properties": properties})
    pattern = "(:A{!k: from})-[:R{!k}]->(:A{!k: to})"
    compare(
        neo4j, kafka, lambda topic: {f"streams.sink.topic.pattern.relationship.{topic}": pattern}, messages, records, 25
    )


@pytest.mark.parametrize("schema", ["bare", "constrained"], indirect=True)
@pytest.mark.parametrize("template", TEMPLATES, ids=["merging", "matching"])
def test_template(neo4j, kafka, line, schema, template):
    rng = random.Random(f"{SEED} {line} {schema} {template}")
    records = [
        {"seq": seq, "from": rng.choice([*KEYS * 3, None]), "to": rng.choice(KEYS), "some": some_properties(rng, seq)}
        for seq in range(60)
    ]
    compare(
        neo4j,
        kafka,
        lambda topic: {f"streams.sink.topic.cypher.{topic}": template},
        [(None, record) for record in records],
        records,
        8,
        lambda tx, event: tx.run(f"WITH $event AS event {template}", event=event).consume(),
        "UNWIND [1, 2, 3, 4, '1', true, [1, 2]] AS k CREATE (:A {k: k}), (:C {k: k})",
    )
