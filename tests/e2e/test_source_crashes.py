"""Nothing is lost, repeated or reordered through kill -9 and outages."""

import itertools
import threading
import time
from collections import Counter
from contextlib import closing, contextmanager, suppress

from neo4j import GraphDatabase
from neo4j.exceptions import DriverError, Neo4jError

from source_support import after, assert_dense_and_ordered, await_source, on_line, sent, source
from support import TopicReader, create_topic, read_topic, unique_name, wait_until

WRITE = """
UNWIND range(1, $size) AS i
CREATE (:N {batch: $batch, i: i})
WITH count(*) AS done CALL streams.publish($notes, $batch)
"""


class Load:
    """Clients that write, publish and roll back until the block ends, whatever happens to the server."""

    def __init__(self, neo4j, notes):
        self.neo4j, self.notes = neo4j, notes
        self.batches, self.ending = itertools.count(), threading.Event()
        self.commits, self.read_only, self.rolled_back = 0, set(), set()

    def transact(self, session):
        batch = next(self.batches)
        size = (0, 1, 1, 5, 300)[batch % 5]
        with session.begin_transaction() as transaction:
            transaction.run(WRITE, size=size, batch=batch, notes=self.notes).consume()
            if batch % 7 == 0:
                self.rolled_back.add(batch)
                transaction.rollback()
                return
        self.commits += 1
        if size == 0:
            self.read_only.add(batch)

    def client(self):
        with GraphDatabase.driver(self.neo4j.bolt, telemetry_disabled=True) as driver:
            while not self.ending.wait(0.01):
                with suppress(DriverError, Neo4jError, OSError), driver.session(database="neo4j") as session:
                    self.transact(session)

    def await_commits(self, count=40):
        target = self.commits + count
        wait_until(lambda: self.commits >= target, 120, "commits")

    @contextmanager
    def running(self):
        clients = [threading.Thread(target=self.client) for _ in range(3)]
        for client in clients:
            client.start()
        try:
            yield self
        finally:
            self.ending.set()
            for client in clients:
                client.join()

    def check(self, changes, notes):
        stored = [(row["b"], row["i"]) for row in self.neo4j.run("MATCH (n:N) RETURN n.batch AS b, n.i AS i")]
        assert Counter((after(record)["batch"], after(record)["i"]) for record in changes) == Counter(stored)
        assert_dense_and_ordered(changes)
        assert_dense_and_ordered(notes)
        published = Counter(record.json["payload"] for record in notes)
        assert set(published.values()) == {1}
        assert {batch for batch in published if batch % 5} == {batch for batch, _ in stored}
        assert self.read_only <= set(published)
        assert not self.rolled_back & set(published)


def start_with_topics(new_neo4j, kafka, **settings):
    changes, notes = (create_topic(kafka, unique_name(), 3) for _ in range(2))
    neo4j = new_neo4j(
        {"kafka.bootstrap.servers": kafka.address, f"streams.source.topic.nodes.{changes}": "N"} | settings
    )
    return neo4j, changes, notes


def test_kill_of_neo4j_of_the_broker_and_of_both(new_neo4j, new_kafka):
    kafka = new_kafka()
    neo4j, changes, notes = start_with_topics(new_neo4j, kafka)
    with Load(neo4j, notes).running() as load:
        for victims in ([neo4j], [kafka], [kafka, neo4j]):
            before = source(neo4j)["records"]
            load.await_commits()
            wait_until(lambda: source(neo4j)["records"] > before, 120, "records to flow")  # noqa: B023
            for victim in victims:
                victim.kill()
            for victim in victims:
                victim.start()
        load.await_commits()
    load.check(sent(neo4j, kafka, changes), sent(neo4j, kafka, notes))


@on_line("2026")
def test_with_a_transactional_id_each_transaction_is_seen_whole(new_neo4j, kafka):
    neo4j, changes, notes = start_with_topics(new_neo4j, kafka, **{"kafka.transactional.id": unique_name("id")})
    with Load(neo4j, notes).running() as load:
        load.await_commits()
        wait_until(lambda: source(neo4j)["records"] > 0, 120, "records to flow")
        neo4j.kill()
        neo4j.start()
        load.await_commits()
    load.check(sent(neo4j, kafka, changes, "read_committed"), sent(neo4j, kafka, notes, "read_committed"))

    committed = len(read_topic(kafka, changes))
    with closing(TopicReader(kafka, changes, "read_uncommitted")) as reader:
        neo4j.run("UNWIND range(1, 100000) AS i CREATE (:N {batch: -1, i: i})")
        wait_until(lambda: any(b'"batch":-1' in record.value for record in reader.poll()), 120, "the first", step=0)
    neo4j.kill()
    assert len(read_topic(kafka, changes)) in (committed, committed + 100_000)
    neo4j.start()
    whole = sent(neo4j, kafka, changes, "read_committed")
    assert len(whole) == committed + 100_000
    assert_dense_and_ordered(whole)


def log_files(neo4j):
    return len(list((neo4j.home / "data/transactions/neo4j").glob("neostore.transaction.db.*")))


def test_an_outage_outlasts_rotation_checkpoints_and_a_restart(new_neo4j, new_kafka):
    kafka = new_kafka(start=False)
    retention = {
        "db.tx_log.rotation.retention_policy": "keep_none",
        "db.tx_log.rotation.size": "512k",
        "db.checkpoint.interval.time": "100ms",
        "db.checkpoint.interval.tx": 1,
    }
    neo4j = new_neo4j({"kafka.bootstrap.servers": kafka.address}, settings=retention)

    def write(first):
        for number in range(first, first + 40):
            neo4j.run("CREATE (:N {number: $number, padding: $padding})", number=number, padding="x" * 50_000)

    write(0)
    assert await_source(neo4j, "RETRYING", kafka.address, "refused")["lag"] >= 40
    neo4j.stop()
    assert neo4j.log().count("the source is RETRYING") == 1
    neo4j.start()
    write(40)
    assert log_files(neo4j) > 8

    kafka.start()
    records = sent(neo4j, kafka, "neo4j")
    assert [after(record)["number"] for record in records] == list(range(80))
    assert await_source(neo4j, "RUNNING")["lag"] == 0
    wait_until(lambda: log_files(neo4j) <= 2, 60, "the log to be pruned")

    # A frozen broker keeps its connections open, which is the worst case for a client that waits on it.
    kafka.pause()
    write(80)
    await_source(neo4j, "RETRYING")
    began = time.monotonic()
    neo4j.stop()
    assert time.monotonic() - began < 60, "the stop waited for the broker"
    kafka.resume()
    neo4j.start()
    assert [after(record)["number"] for record in sent(neo4j, kafka, "neo4j")] == list(range(120))
