"""Sinks through kill -9, restores, outages and a database that is short of memory."""

import shutil

from sinks import COUNT, TOLERANT, create, values, wait_for_sink
from support import Record, create_topic, produce, read_topic, status, unique_name

PARTITIONS = 4
DATABASE_FOLDERS = ("databases", "transactions")


def settings(kafka, more):
    return {"kafka.bootstrap.servers": kafka.address, "streams.sink.enabled": "true"} | more


def start_counting(kafka, new_neo4j):
    """A server with a counting template on one topic, and CUD creates on another."""
    counted, created = (create_topic(kafka, unique_name(), PARTITIONS) for _ in range(2))
    sinks = {f"streams.sink.topic.cypher.{counted}": COUNT, "streams.sink.topic.cud": created}
    tuning = {"kafka.group.id": unique_name("group"), "streams.sink.batch.size": 10}
    return new_neo4j(settings(kafka, sinks | tuning)), counted, created


def kill_while_draining(kafka, neo4j, counted, created, numbers, after=200):
    neo4j.run("CALL streams.sink.stop()")
    produce(kafka, counted, [Record({"topic": "t", "k": i % 8, "i": i}, partition=i % PARTITIONS) for i in numbers])
    produce(kafka, created, [Record(create("Item", i=i), partition=i % PARTITIONS) for i in numbers])
    before = status(neo4j)
    neo4j.run("CALL streams.sink.start()")
    for topic in (counted, created):
        wait_for_sink(neo4j, topic, lambda row: row["records"] >= before[row["name"]]["records"] + after)
    neo4j.kill()


def assert_exact(neo4j, counted, created, total):
    for topic in (counted, created):
        wait_for_sink(neo4j, topic, lambda row: drained(row) == total)
    assert values(neo4j, "Item") == list(range(total))
    assert values(neo4j, "Count", "n") == [total // 8] * 8
    assert values(neo4j, "Count", "last") == list(range(total - 8, total))
    assert neo4j.run("MATCH (n) RETURN count(n) AS n") == [{"n": total + 8}]


def drained(row):
    return sum(partition["offset"] for partition in row["details"].get("partitions", []))


def test_counts_are_exact_after_kills_and_a_restore_is_noticed(line, kafka, new_neo4j):
    neo4j, counted, created = start_counting(kafka, new_neo4j)
    data, backup = neo4j.home / "data", neo4j.home / "backup"
    kill_while_draining(kafka, neo4j, counted, created, range(2000))
    for folder in DATABASE_FOLDERS:
        shutil.copytree(data / folder, backup / folder)
    kill_while_draining(kafka, neo4j.start(), counted, created, range(2000, 4000))
    assert_exact(neo4j.start(), counted, created, 4000)
    if line != "5":
        return

    neo4j.run("CALL streams.sink.pause($name)", name=counted)
    neo4j.kill()
    for folder in DATABASE_FOLDERS:
        shutil.rmtree(data / folder)
        shutil.copytree(backup / folder, data / folder)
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
