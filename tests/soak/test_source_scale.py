"""One very large transaction and one very long backlog, in bounded memory."""

import os
import re
import threading
import time
from contextlib import closing, contextmanager
from pathlib import Path

from confluent_kafka import Consumer, TopicPartition

from devtools.topics import client_settings
from source_support import drain, on_line
from support import create_topic, unique_name

BACKLOG = int(os.environ.get("WEIR_TEST_BACKLOG", "10000000"))
BATCH = 50_000
MIB = 1 << 20
LIMIT = 256 * MIB


def resident(neo4j):
    """With its heap touched in advance, the process grows by what Weir takes and by little else."""
    return 1024 * int(re.search(r"RssAnon:\s+(\d+)", Path(f"/proc/{neo4j.pid}/status").read_text())[1])


@contextmanager
def growth_within(neo4j, limit, what):
    samples, ending, began = [resident(neo4j)], threading.Event(), time.monotonic()

    def sample():
        while not ending.wait(0.02):
            samples.append(resident(neo4j))

    sampler = threading.Thread(target=sample)
    sampler.start()
    try:
        yield
    finally:
        ending.set()
        sampler.join()
    growth = max(samples) - samples[0]
    print(f"{what}: {time.monotonic() - began:.0f} s, and the process grew by {growth / MIB:.0f} MiB")
    assert growth < limit


def size_of(kafka, topic):
    with closing(Consumer(client_settings(kafka) | {"group.id": "unused"})) as consumer:
        return consumer.get_watermark_offsets(TopicPartition(topic, 0), 60)[1]


@on_line("5")
def test_a_large_transaction_and_a_long_backlog(new_neo4j, kafka):
    topic = create_topic(kafka, unique_name())
    rules = {f"streams.source.topic.{kind}.{topic}": "*" for kind in ("nodes", "relationships")}
    neo4j = new_neo4j(
        {"kafka.bootstrap.servers": kafka.address, "kafka.compression.type": "lz4"} | rules,
        heap="3g",
        jvm_options=["-Xms3g", "-XX:+AlwaysPreTouch", "-XX:TieredStopAtLevel=4"],
    )
    neo4j.run("CREATE CONSTRAINT FOR (n:Keyed) REQUIRE n.k IS UNIQUE")

    def drain_after_pause(write, what):
        neo4j.run("CALL streams.source.pause()")
        write()
        with growth_within(neo4j, LIMIT, what):
            neo4j.run("CALL streams.source.resume()")
            drain(neo4j, 3600)

    def write_large():
        neo4j.run("UNWIND range(1, 500000) AS i CREATE (:N {a: i, b: toString(i), c: i / 3.0, d: true, e: [i]})")

    def write_backlog():
        """Ends are deleted long before their relationships are sent, so every key comes from the index."""
        for first in range(0, BACKLOG // 4, BATCH):
            keys = f"UNWIND range({first}, {first + BATCH - 1}) AS k"
            neo4j.run(f"{keys} CREATE (:Keyed {{k: k}})")
            neo4j.run(f"{keys} MATCH (n:Keyed {{k: k}}) CREATE (n)-[:R]->(n)")
            neo4j.run(f"{keys} MATCH (n:Keyed {{k: k}}) DETACH DELETE n")

    drain_after_pause(write_large, "500,000 entities in one transaction")
    assert size_of(kafka, topic) == 500_000
    drain_after_pause(write_backlog, f"a backlog of {BACKLOG:,}")
    assert size_of(kafka, topic) == 500_000 + BACKLOG
