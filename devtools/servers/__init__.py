"""Real Kafka and Neo4j servers on loopback ports, for the demo and the tests."""

from devtools.servers.kafka import Kafka
from devtools.servers.neo4j import Neo4j

__all__ = ["Kafka", "Neo4j"]
