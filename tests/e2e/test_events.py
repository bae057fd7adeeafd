"""Change events, beyond what the conformance scenarios cover."""

import base64
import json
import random
import struct

import pytest
from confluent_kafka.admin import AdminClient, ConfigResource

from devtools.topics import client_settings
from source_support import (
    after,
    assert_dense_and_ordered,
    await_source,
    drain,
    held,
    record_id,
    set_settings,
)
from support import create_topic, unique_name

COMPACT = {"kafka.streams.log.compaction.strategy": "compact"}


def test_a_broker_alone_sends_everything_to_the_topic_of_the_database(feed):
    feed.topic = "neo4j"
    feed.run("CREATE (:$L)-[:$L]->(:$L)")
    kinds = [record.json["payload"]["type"] for record in feed.records() if feed.label.encode() in record.value]
    assert kinds == ["node", "node", "relationship"]


def test_numbers_strings_and_bytes_survive_exactly(feed):
    chance = random.Random(4)
    floats = [struct.unpack("d", chance.randbytes(8))[0] for _ in range(3000)]
    values = {
        "floats": [each for each in floats if abs(each) < float("inf")] + [5e-324, 1e23, -0.0, 1.7976931348623157e308],
        "integers": [-(2**63), 2**63 - 1, 0, *(chance.getrandbits(63) for _ in range(100))],
        "text": "".join(chr(point) for point in range(0, 0x11000, 7) if not 0xD800 <= point <= 0xDFFF),
        "bytes": chance.randbytes(1000),
    }
    feed.route()
    feed.run("CREATE (n:$L) SET n = $values", values=values)
    (got,) = map(after, feed.records())
    assert [each.hex() for each in got["floats"]] == [each.hex() for each in values["floats"]]
    assert (got["integers"], got["text"]) == (values["integers"], values["text"])
    assert base64.b64decode(got["bytes"]) == values["bytes"]


@pytest.mark.parametrize(
    ("function", "texts"),
    [
        ("date", ["-0044-03-15", "+999999999-12-31", "2024-02-29"]),
        ("localtime", ["00:00", "23:59:59.999999999", "07:05:00.12"]),
        ("time", ["00:10+14:00", "23:50:01.000001-11:30", "12:00Z"]),
        ("localdatetime", ["1969-12-31T23:59:59.5", "0001-01-01T00:00"]),
        ("datetime", ["2031-10-26T02:30+01:00[Europe/Oslo]", "2031-10-26T02:30+02:00[Europe/Oslo]"]),
        ("datetime", ["1980-01-01T00:00[Asia/Kathmandu]", "2020-01-01T00:00:00.000000001-03:30"]),
        ("duration", ["P1Y2M3DT4H5M6.000000007S", "PT-0.5S", "P-1M1D", "PT0S"]),
    ],
)
def test_cypher_reads_temporal_text_back_as_the_stored_value(feed, function, texts):
    feed.route()
    feed.run(f"WITH [t IN $texts | {function}(t)] AS all CREATE (:$L {{all: all, first: all[0]}})", texts=texts)
    (got,) = map(after, feed.records())
    same = f"MATCH (n:$L) RETURN n.all = [t IN $got.all | {function}(t)] AND n.first = {function}($got.first) AS same"
    assert feed.run(same, got=got) == [{"same": True}]


def test_an_event_names_its_database_element_and_metadata_and_counts_its_own_topic(feed):
    feed.route(more={f"streams.source.topic.nodes.{unique_name()}": "Elsewhere"})
    metadata = {"desk": "north", "shift": [1, 2], "weir.messages": "forged", "WEIR.reads": feed.topic}
    with feed.neo4j.driver.session() as session, session.begin_transaction(metadata=metadata) as transaction:
        query = feed.fill("UNWIND [1, 2] AS i CREATE (:Elsewhere), (:Unrouted), (n:$L) RETURN elementId(n)")
        ids = transaction.run(query).value()
    records = feed.records()
    assert [record.json["payload"]["elementId"] for record in records] == ids
    assert [record.json_key for record in records] == ids
    assert [record.headers.get("weir.last") for record in records] == [None, b"2"]
    for index, record in enumerate(records):
        meta = record.json["meta"]
        assert (meta["txEventId"], meta["txEventsCount"], meta["source"]["database"]) == (index, 2, "neo4j")
        assert meta["txMetadata"] == {"desk": "north", "shift": [1, 2]}


def test_any_legal_name_can_be_routed(feed):
    feed.route("`$L é;{``}:x`{`a, b`}", "`ON-$L.loan`")
    feed.run("CREATE (n:`$L é;{``}:x` {`a, b`: 1, hidden: 2})-[:`ON-$L.loan`]->(n)")
    node, relationship = feed.payloads()
    assert node["after"] == {"labels": [feed.fill("$L é;{`}:x")], "properties": {"a, b": 1}}
    assert relationship["label"] == feed.fill("ON-$L.loan")


def test_end_keys_and_constraints_are_those_of_the_commit_however_late_it_is_read(feed):
    feed.run("CREATE (:$L {k: 'a', j: 1}), (:$L {k: 'b', j: 2})")
    feed.route(None, "$L")
    link = "MATCH (a:$L {j: 1}), (b:$L {j: 2}) CREATE (a)-[:$L]->(b)"
    with held(feed.neo4j):
        await_source(feed.neo4j, "FAILED", "streams.source.topic.nodes.<name>")
        feed.run(link)
        feed.constrain("k")
        feed.run(link, "MATCH (a:$L {j: 1}) SET a.k = 'c'", link, "MATCH (a:$L {j: 1}) SET a.k = 'd'")
        feed.run("DROP CONSTRAINT $L_k")
        feed.constrain("j")
        feed.run(link, "MATCH (n:$L) DETACH DELETE n", "UNWIND [7, 8] AS j CREATE (:$L {k: 'reused', j: j})")
    ends = [(payload["start"]["ids"], payload["end"]["ids"]) for payload in feed.payloads()]
    assert ends == [({}, {}), ({"k": "a"}, {"k": "b"}), ({"k": "c"}, {"k": "b"})] + [({"j": 1}, {"j": 2})] * 5


def test_a_filter_that_hides_more_applies_to_the_backlog_and_leaves_no_trace(feed):
    feed.constrain("secret")
    feed.route()
    with held(feed.neo4j):
        feed.run("CREATE (:$L {secret: 'swordfish', open: 1})")
        set_settings(feed.neo4j, {f"streams.source.topic.nodes.{feed.topic}": feed.fill("$L{*, -secret}")})
    (record,) = feed.records()
    assert after(record) == {"open": 1}
    assert b"secret" not in record.value
    assert b"swordfish" not in record.value + record.key


def test_under_compaction_the_last_record_of_each_key_is_the_graph(feed):
    feed.constrain("k")
    feed.route("$L", "$L", COMPACT)
    feed.run(
        "CREATE (a:$L {k: 1, v: 'a'}), (b:$L {k: 2, v: 'b'}), (:$L {k: 3, v: 'leaves'}), (:$L {k: 4, v: 'old'})",
        "MATCH (a:$L {k: 1}), (b:$L {k: 2}) SET a.k = 0 SET b.k = 1 SET a.k = 2",
        "MATCH (n:$L {k: 3}) REMOVE n:$L",
        "MATCH (n:$L {k: 4}) DELETE n CREATE (:$L {k: 4, v: 'new'})",
        "MATCH (a:$L {k: 1}) CREATE (a)-[:$L {v: 'goes'}]->(a), (a)-[:$L {v: 'stays'}]->(a)",
        "MATCH ()-[r:$L {v: 'goes'}]->() DELETE r",
    )
    last = {record.key: record for record in feed.records()}
    assert sorted(after(record)["v"] for record in last.values() if record.value) == ["a", "b", "new", "stays"]
    left = last[json.dumps({"ids": {"k": 3}, "labels": [feed.label]}, separators=(",", ":")).encode()]
    assert json.loads(left.headers["weir.deleted"])["payload"]["before"]["properties"] == {"k": 3}


def test_a_missing_topic_is_made_as_asked(feed):
    recipe = {"partitions": "3", "replication.factor": "1", "cleanup.policy": "compact,delete"}
    feed.route(more={f"streams.source.topic.create.{name}": value for name, value in recipe.items()})
    feed.run("UNWIND range(1, 60) AS i CREATE (:$L)")
    assert {record.partition for record in feed.records()} == {0, 1, 2}
    admin = AdminClient(client_settings(feed.kafka))
    (described,) = admin.describe_configs([ConfigResource("topic", feed.topic)]).values()
    assert described.result()["cleanup.policy"].value == "compact,delete"


def replay(payloads):
    """The entities that the events leave. Each event must fit what came before it."""
    images, ends = {}, {}
    for payload in payloads:
        entity = payload["elementId"]
        assert images.pop(entity, None) == payload["before"]
        ends.pop(entity, None)
        if payload["type"] == "relationship":
            for end in (payload["start"], payload["end"]):
                assert end["ids"] == {"k": images[end["elementId"]]["properties"]["k"]}
        if payload["after"] is None:
            assert not any(entity in pair for pair in ends.values())
            continue
        images[entity] = payload["after"]
        if payload["type"] == "relationship":
            ends[entity] = (payload["start"]["elementId"], payload["end"]["elementId"])
    return {entity: image["properties"] for entity, image in images.items()}


def test_random_transactions_replay_to_the_graph(feed):
    chance = random.Random(11)
    create_topic(feed.kafka, feed.topic, 3)
    feed.constrain("k")
    feed.route("$L", "$L")

    feed.write_at_random(chance, 100)
    drain(feed.neo4j)
    with held(feed.neo4j):
        feed.write_at_random(chance, 100)
    records = feed.records()
    assert_dense_and_ordered(records)
    assert len({(record.key, record.partition) for record in records}) == len({record.key for record in records})
    entities = (
        "MATCH (e:$L) RETURN elementId(e) AS id, e {.*} UNION MATCH ()-[e:$L]->() RETURN elementId(e) AS id, e {.*}"
    )
    graph = {row["id"]: row["e"] for row in feed.run(entities)}
    assert replay(record.json["payload"] for record in sorted(records, key=record_id)) == graph
