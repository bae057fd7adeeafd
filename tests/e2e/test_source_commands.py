"""Pausing the source, sending it back, and looking at what it would send."""

import pytest
from neo4j.exceptions import ClientError

from source_support import after, await_source, drain, record_id, source
from support import read_topic, wait_until


def test_a_pause_keeps_changes_and_shows_the_lag(feed):
    feed.route()
    drain(feed.neo4j)
    feed.run("CALL streams.source.pause()")
    try:
        feed.run("CREATE (:$L {n: 1})", "CREATE (:$L {n: 2})")
        assert await_source(feed.neo4j, "PAUSED")["lag"] >= 2
        wait_until(lambda: min(source(feed.neo4j)["details"][name] for name in ("lagMillis", "backlogBytes")) > 0)
        with pytest.raises(ClientError, match="paused"):
            drain(feed.neo4j)
        assert read_topic(feed.kafka, feed.topic) == []
    finally:
        feed.run("CALL streams.source.resume()")
    assert [after(record)["n"] for record in feed.records()] == [1, 2]
    wait_until(lambda: source(feed.neo4j)["details"]["topics"].get(feed.topic, {}).get("sequence") == 2)
    await_source(feed.neo4j, "RUNNING")
    wait_until(lambda: source(feed.neo4j)["details"]["lagMillis"] == 0)


def test_a_rewind_sends_again_in_a_new_epoch(feed):
    feed.route()
    feed.run(*(f"CREATE (:$L {{n: {n}}})" for n in (1, 2, 3)))
    epoch, transaction, _ = record_id(feed.records()[1])
    for bad, cause in ((0, "does not have transaction 0"), (transaction + 10**6, "can only go back")):
        with pytest.raises(ClientError, match=cause):
            feed.run("CALL streams.source.rewind($id)", id=bad)
    feed.run("CALL streams.source.rewind($id)", id=transaction)
    records = feed.records()
    assert [after(record)["n"] for record in records] == [1, 2, 3, 2, 3]
    assert record_id(records[3]) > (epoch + 1, 0, 0)


def test_changes_shows_what_a_route_sends_or_would(feed):
    feed.constrain("k")
    feed.route("$L", "$L")
    feed.run("CREATE (:$L {k: 1, v: 'a'}), (:$L {k: 2})", "MATCH (a:$L {k: 1}), (b:$L {k: 2}) CREATE (a)-[:$L]->(b)")
    feed.run("MATCH (a:$L {k: 1}) SET a.k = 3")
    records = feed.records()
    first, last = (record_id(records[index])[1] for index in (0, -1))

    def changes(**options):
        return feed.run("CALL streams.source.changes($options)", options={"from": first, "to": last} | options)

    assert [(row["key"], row["event"]) for row in changes(topic=feed.topic)] == [(r.json_key, r.json) for r in records]
    tried = changes(nodes=feed.fill("$L{v}"), to=first)
    assert [row["event"]["payload"]["after"]["properties"] for row in tried] == [{"v": "a"}, {}]
    with pytest.raises(ClientError, match="expected a property name"):
        changes(nodes="Book{")
