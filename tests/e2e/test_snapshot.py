"""The stored data, sent beside the live stream."""

import random
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest
from neo4j.exceptions import ClientError

import graphs
from source_support import Feed, after, assert_dense_and_ordered, drain, on_line, source
from support import create_topic, wait_until

FILL = """
UNWIND range(0, $count - 1) AS k CREATE (n:$L {k: k, day: date('2031-04-09')})
WITH collect(n) AS all UNWIND range(0, $count - 1) AS k
WITH all[k] AS a, all[(7 * k + 1) % $count] AS b, k CREATE (a)-[:$L {w: -k}]->(b)
"""


def test_a_constraint_made_just_before_keys_the_events(feed):
    feed.run("CREATE (:$L {k: 1})")
    feed.route()
    feed.constrain("k")
    feed.run("CALL streams.source.snapshot({topic: $topic})", topic=feed.topic)
    assert [each["properties"] for each in feed.records()[0].json["schema"]["constraints"]] == [["k"]]


def test_events_are_marked_filtered_and_in_an_order_that_can_be_replayed(feed):
    feed.constrain("k")
    feed.run("CREATE (a:$L {k: 1, secret: 1, at: [time('07:15Z')]})-[:$L {w: 2}]->(:$L {k: 2}), (:Unrouted)")
    feed.route("$L{-secret}", "$L")
    with pytest.raises(ClientError, match="nothing is routed"):
        feed.run("CALL streams.source.snapshot({topic: 'other'})")
    feed.run("CALL streams.source.snapshot({topic: $topic})", topic=feed.topic)
    *nodes, link = feed.records()
    assert sorted(map(after, nodes), key=len) == [{"k": 2}, {"k": 1, "at": ["07:15Z"]}]
    assert max((node.json["schema"]["properties"] for node in nodes), key=len) == {"k": "Long", "at": "OffsetTime[]"}
    assert [link.json["payload"][end]["ids"] for end in ("start", "end")] == [{"k": 1}, {"k": 2}]
    assert (link.json["meta"]["snapshot"], link.json["meta"]["operation"]) == (True, "created")
    wait_until(lambda: source(feed.neo4j)["details"]["snapshot"]["phase"] == "ended")


def test_an_empty_replica_ends_equal_under_constant_writes(feed, line):
    neo4j, chance = feed.neo4j, random.Random(line)
    graphs.wipe(neo4j)
    create_topic(feed.kafka, feed.topic, 2)
    feed.constrain("k")
    feed.run(FILL, count=8000)
    with ExitStack() as routed, ThreadPoolExecutor() as pool:
        feed.route("$L", "$L", lasting=routed)
        feed.run("CALL streams.source.snapshot()")
        draining = pool.submit(drain, neo4j)
        feed.write_at_random(chance, 10, keys=8000)
        while not draining.done():
            feed.write_at_random(chance, 1, keys=8000)
        records = feed.records()
    assert_dense_and_ordered(records)
    seen = set()
    for record in sorted(records, key=lambda each: int(each.headers["weir.seq"])):
        entity = record.json["payload"]["elementId"]
        assert entity not in seen or not record.json["meta"].get("snapshot"), "it overtook a change"
        seen.add(entity)
    original = graphs.snapshot(neo4j)
    neo4j.run("MATCH (n) DETACH DELETE n")
    graphs.drain(neo4j, feed.kafka, feed.topic, {"streams.sink.topic.cdc.schema": feed.topic})
    assert graphs.snapshot(neo4j) == original
    graphs.wipe(neo4j)


@on_line("5")
def test_an_initial_snapshot_goes_on_after_a_crash_and_is_taken_once(new_neo4j, kafka):
    neo4j = new_neo4j()
    feed = Feed(neo4j, kafka, ExitStack())
    feed.run(FILL, count=40_000)
    rules = {f"streams.source.topic.{kind}.{feed.topic}": "*" for kind in ("nodes", "relationships")}
    settings = {"kafka.bootstrap.servers": kafka.address, "streams.source.snapshot": "initial"} | rules
    neo4j.run("CALL streams.configuration.set($settings)", settings=settings)
    wait_until(lambda: source(neo4j)["records"] > 0, 120, "the snapshot to begin", step=0)
    neo4j.kill()
    neo4j.start()
    drain(neo4j)
    neo4j.run("CALL streams.configuration.set({`kafka.linger.ms`: 1})")
    records = feed.records()
    assert_dense_and_ordered(records)
    assert Counter(Counter(record.key for record in records).values()) == {1: 80_000}
