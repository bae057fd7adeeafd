"""Sinks through kill -9, restores, outages and a database that is short of memory."""

import shutil

from sinks import COUNT, TOLERANT, create, values, wait_for_sink
from support import Record, create_topic, produce, read_topic, status, unique_name, wait_until

PARTITIONS = 4


def settings(kafka, more):
    return {"kafka.bootstrap.servers": kafka.address, "streams.sink.enabled": "true"} | more


def test_counts_are_exact_after_kills_and_a_restore_is_noticed(kafka, new_neo4j):
    counted, created = (create_topic(kafka, unique_name(), PARTITIONS) for _ in range(2))
    neo4j = new_neo4j(
        settings(
            kafka,
            {
                "kafka.group.id": unique_name("group"),
                f"streams.sink.topic.cypher.{counted}": COUNT,
                "streams.sink.topic.cud": created,
                "streams.sink.batch.size": 10,
            },
        )
    )
    backup, rounds, each = neo4j.home / "backup", 2, 4000
    for number in range(rounds):
        numbers = range(number * each, (number + 1) * each)
        neo4j.run("CALL streams.sink.stop()")
        produce(kafka, counted, [Record({"topic": "t", "k": i % 8, "i": i}, partition=i % PARTITIONS) for i in numbers])
        produce(kafka, created, [Record(create("Item", i=i), partition=i % PARTITIONS) for i in numbers])
        before = status(neo4j)[counted]["records"]
        neo4j.run("CALL streams.sink.start()")
        wait_for_sink(neo4j, counted, lambda row, before=before: row["records"] > before + 200 or row["lag"] == 0)
        wait_until(lambda number=number: len(values(neo4j, "Count")) == 8 and status(neo4j)[created]["records"])
        neo4j.kill()
        if number == 0:
            for folder in ("databases", "transactions"):
                shutil.copytree(neo4j.home / "data" / folder, backup / folder)
        neo4j.start()
    total = rounds * each
    for topic in (counted, created):
        wait_for_sink(neo4j, topic, lambda row: row["details"].get("partitions"), lag=0, state="RUNNING")
    assert values(neo4j, "Item") == list(range(total))
    assert values(neo4j, "Count", "n") == [total // 8] * 8
    assert values(neo4j, "Count", "last") == list(range(total - 8, total))
    assert neo4j.run("MATCH (n) RETURN count(n) AS n") == [{"n": total + 8}]

    neo4j.run("CALL streams.sink.pause($name)", name=counted)
    neo4j.stop()
    for folder in ("databases", "transactions"):
        shutil.rmtree(neo4j.home / "data" / folder)
        shutil.copytree(backup / folder, neo4j.home / "data" / folder)
    neo4j.start()
    assert status(neo4j)[counted]["state"] == "PAUSED"
    error = wait_for_sink(neo4j, created, state="FAILED")["lastError"]
    assert "restored" in error
    assert f"streams.sink.skip('{created}')" in error
    neo4j.run("CALL streams.sink.skip($name)", name=created)
    produce(kafka, created, [create("Later", i=1)])
    wait_for_sink(neo4j, created, state="RUNNING", records=1)
    neo4j.run("CALL streams.sink.resume($name)", name=counted)
    assert "restored" in wait_for_sink(neo4j, counted, state="FAILED")["lastError"]


def test_limits_and_outages_are_never_blamed_on_a_record(line, servers):
    kafka = servers.kafka()
    topic, queue = create_topic(kafka, "wide"), create_topic(kafka, "dead")
    produce(kafka, topic, [create("Item", i=i, text="x" * 1000) for i in range(5000)])
    neo4j = servers.neo4j(
        line,
        settings(
            kafka,
            {"streams.sink.topic.cud": topic, "streams.sink.errors.deadletterqueue.topic.name": queue} | TOLERANT,
        ),
        settings={"db.memory.transaction.max": "4m", "db.lock.acquisition.timeout": "50ms"},
    )
    wait_for_sink(neo4j, topic, records=5000, errors=0)

    neo4j.run("CREATE (:Lock {k: 1})")
    with neo4j.driver.session() as session, session.begin_transaction() as blocker:
        blocker.run("MATCH (l:Lock) SET l.by = 0").consume()
        update = {"type": "node", "op": "update", "labels": ["Lock"], "ids": {"k": 1}, "properties": {"by": 1}}
        produce(kafka, topic, [update])
        assert "lock" in wait_for_sink(neo4j, topic, state="RETRYING")["lastError"]
    wait_for_sink(neo4j, topic, state="RUNNING", records=5001)

    if line == "5":
        kafka.pause()
        assert kafka.address in wait_for_sink(neo4j, topic, state="RETRYING")["lastError"]
        kafka.resume()
        produce(kafka, topic, [create("Item", i=5000)])
        wait_for_sink(neo4j, topic, state="RUNNING", records=5002)
    assert values(neo4j, "Item")[:5000] == list(range(5000))
    assert read_topic(kafka, queue) == []
