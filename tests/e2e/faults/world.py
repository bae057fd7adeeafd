"""Three brokers, a Neo4j that is a source and a counting sink, and a second Neo4j that is its replica."""

from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

from devtools.servers.kafka import join_in_cluster
from faults.relay import Relay
from support import create_topic

CHANGES, NOTES, INPUT, DEAD = "changes", "notes", "input", "dead"
COUNT = "MERGE (t:Tally {n: event.n}) SET t.times = coalesce(t.times, 0) + 1"
RESTLESS_LOG = {
    "db.tx_log.rotation.retention_policy": "keep_none",
    "db.tx_log.rotation.size": "512k",
    "db.checkpoint.interval.time": "2s",
    "db.checkpoint.interval.tx": 1,
}


class World:
    def __init__(self, servers, line, other_line, transactional):
        self.transactional, self.partitions = transactional, 2
        self.brokers = [servers.kafka(start=False, heap="384m") for _ in range(3)]
        join_in_cluster(self.brokers)
        self.relays = [Relay(broker.port) for broker in self.brokers]
        for broker, relay in zip(self.brokers, self.relays, strict=True):
            servers.callback(relay.close)
            broker.settings["advertised.listeners"] = f"CLIENT://{relay.address}"
        self.kafka = SimpleNamespace(address=",".join(relay.address for relay in self.relays))
        common = {"kafka.bootstrap.servers": self.kafka.address, "streams.sink.enabled": "true"}
        self.settings = common | {
            f"streams.source.topic.nodes.{CHANGES}": "N",
            f"streams.source.topic.relationships.{CHANGES}": "*",
            f"streams.sink.topic.cypher.{INPUT}": COUNT,
            "streams.sink.errors.tolerance": "all",
            "streams.sink.errors.deadletterqueue.topic.name": DEAD,
            "kafka.transactional.id": "soak" if transactional else "",
        }
        mirror = common | {"streams.sink.topic.cdc.sourceId": CHANGES, "kafka.group.id": "replica"}
        self.source = servers.neo4j(line, self.settings, start=False, settings=RESTLESS_LOG)
        self.replica = servers.neo4j(other_line, mirror, start=False, settings=RESTLESS_LOG)
        with ThreadPoolExecutor(5) as pool:
            list(pool.map(lambda server: server.start(), [*self.brokers, self.source, self.replica]))
        for topic in (CHANGES, NOTES, INPUT, DEAD):
            create_topic(self.kafka, topic, self.partitions)
        self.source.run("CREATE CONSTRAINT FOR (n:N) REQUIRE n.k IS UNIQUE")
        self.source.run("CREATE CONSTRAINT FOR (n:Tally) REQUIRE n.n IS UNIQUE")
        self.replica.run("CREATE CONSTRAINT FOR (n:SourceEvent) REQUIRE n.sourceId IS UNIQUE")
