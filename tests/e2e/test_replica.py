"""A graph's change events rebuild it. One server plays both parts, and is emptied in between."""

import os
import random

import pytest

from graphs import configured, drain, snapshot, wipe
from support import create_topic, read_topic, status, unique_name, wait_until

SEED = int(os.environ.get("WEIR_TEST_SEED", "1"))
CONSTRAINTS = [
    "CREATE CONSTRAINT FOR (n:Boat) REQUIRE n.k IS UNIQUE",
    "CREATE CONSTRAINT FOR (n:Day) REQUIRE n.day IS UNIQUE",
    "CREATE CONSTRAINT FOR (n:Berth) REQUIRE (n.pier, n.slot) IS UNIQUE",
    "CREATE CONSTRAINT FOR ()-[r:RANKS]-() REQUIRE r.rank IS UNIQUE",
]
VALUES = """{
    whole: 1, real: 1.0, nan: 0.0 / 0.0, endless: -1.0 / 0.0, zero: -0.0, text: 'Bodø "⛵"', isoText: '2031-04-09',
    day: date('2031-04-09'), at: datetime('2031-04-09T07:15:00.25[Europe/Oslo]'),
    off: datetime('2031-04-09T07:15+02:00'),
    local: localdatetime('2031-04-09T07:15'), time: time('07:15-03:30'), clock: localtime('07:15:00.000000001'),
    span: duration('P1M-3DT90.5S'), spot: point({longitude: 5.3, latitude: 60.4, height: -3}), blob: $blob,
    reals: [1.0, 2.0], days: [date('2031-04-09')], spots: [point({x: 1, y: 2})], none: [], flags: [true]
}"""
STORY = [
    "UNWIND range(1, 8) AS k CREATE (:Boat {k: k})",
    f"CREATE (d:Day) SET d = {VALUES} WITH d MATCH (b:Boat {{k: 1}}) CREATE (b)-[r:LOGGED]->(d) SET r = {VALUES}",
    "MATCH (d:Day)<-[r]-() SET d.day = date('2032-01-01'), d.span = 'P1D', d.whole = 1.0, r.at = null, r.text = date()",
    "MATCH (a:Boat {k: 1}), (b:Boat {k: 2}) UNWIND [1, 1, 1, 2] AS n CREATE (a)-[:TOWS {n: n}]->(b)",
    "MATCH (a:Boat {k: 1}), (b:Boat {k: 2}) CREATE (a)-[:TOWS {n: 1}]->(b), (a)-[:TOWS {n: 1, wet: true}]->(b)",
    "MATCH ()-[r:TOWS {n: 1}]->() WHERE r.wet IS NULL WITH r LIMIT 2 DELETE r",
    "MATCH ()-[r:TOWS]->() WHERE r.wet IS NULL SET r.n = 3 - r.n",
    "MATCH (a:Boat {k: 1}), (b:Boat {k: 2}) SET a.k = 0 SET b.k = 1 SET a.k = 2",
    "MATCH (a:Boat {k: 3}), (b:Boat {k: 4}) CREATE (a)-[:RANKS {rank: 1}]->(b), (b)-[:RANKS {rank: 2}]->(a)",
    "MATCH ()-[a:RANKS {rank: 1}]->()-[b:RANKS {rank: 2}]->() SET a.rank = 0 SET b.rank = 1 SET a.rank = 2",
    "MATCH (b:Boat {k: 5}) REMOVE b:Boat, b.k SET b:Berth:Wreck, b.pier = 'A', b.slot = 4",
    "MATCH (b:Boat {k: 4}) DETACH DELETE b CREATE (:Boat {k: 4, new: true})-[:MOORED]->(:Berth {pier: 'B', slot: 1})",
]
# Each takes two keys. Several to a transaction make net changes that no single statement would.
MOVES = [
    "MERGE (a:Boat {k: $a}) SET a.v = $b",
    "MERGE (a:Boat {k: $a}) MERGE (b:Boat {k: $b}) CREATE (a)-[:TOWS {n: $a % 2}]->(b)",
    "MERGE (a:Boat {k: $a}) MERGE (b:Boat {k: 10 + $a % 2}) CREATE (a)-[:TOWS {n: 0}]->(b)",
    "MATCH (:Boat {k: $a})-[r:TOWS]-() WITH r LIMIT 1 SET r.n = $b % 2, r.wet = CASE WHEN $b > 15 THEN true END",
    "MATCH (:Boat {k: $a})-[r:TOWS]-() WITH r LIMIT 1 DELETE r",
    "MATCH (a:Boat {k: $a}) OPTIONAL MATCH (b:Boat {k: $b}) SET a.k = -1 SET b.k = $a SET a.k = $b",
    "MATCH (a:Boat {k: $a}) WHERE $b > 17 DETACH DELETE a",
    "MATCH (a:Boat {k: $a}) SET a:Ferry REMOVE a:Wreck, a.v",
    "MATCH (a:Boat {k: $a}) SET a:Wreck REMOVE a:Ferry",
]


def live(neo4j, rng):
    for statement in STORY:
        neo4j.run(statement, blob=b"\x00\xfb\xff")
    with neo4j.driver.session() as session:
        for _ in range(40):
            with session.begin_transaction() as tx:
                for _ in range(rng.randint(1, 6)):
                    a, b = rng.sample(range(10, 20), 2)
                    tx.run(rng.choice(MOVES), a=a, b=b).consume()
    neo4j.run("CREATE (:Boat {k: 'the last'})")


@pytest.mark.parametrize(("compaction", "partitions"), [("delete", 3), ("compact", 1)])
def test_replica_equals_its_source(neo4j, kafka, line, compaction, partitions):
    wipe(neo4j)
    for statement in CONSTRAINTS:
        neo4j.run(statement)
    topic = create_topic(kafka, unique_name(), partitions)
    routes = {f"streams.source.topic.{kind}.{topic}": "*" for kind in ("nodes", "relationships")}
    with configured(neo4j, routes | {"kafka.streams.log.compaction.strategy": compaction}):
        live(neo4j, random.Random(f"{SEED} {line} {compaction}"))
        wait_until(lambda: any(b"the last" in (record.value or b"") for record in read_topic(kafka, topic)))
        wait_until(lambda: all(row["lag"] == 0 for row in status(neo4j).values() if topic in row["name"]))
    source = snapshot(neo4j)
    assert sum(source.values()) > 25
    for strategy in ("schema", "sourceId"):
        neo4j.run("MATCH (n) DETACH DELETE n")
        drain(neo4j, kafka, topic, {f"streams.sink.topic.cdc.{strategy}": topic})
        assert snapshot(neo4j, hidden=("SourceEvent", "sourceId")) == source, strategy
    wipe(neo4j)
