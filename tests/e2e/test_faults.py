"""Random faults under random load. ./dev soak runs this for minutes, and ./dev test once for each kind of fault."""

import os
import random
import time
from dataclasses import replace

import pytest

import graphs
from faults import checks
from faults.clients import Clients
from faults.injector import WEIGHTS, Injector
from faults.world import CHANGES, DEAD, INPUT, NOTES, World
from source_support import drain
from support import read_topic, status, wait_until

SEED = int(os.environ.get("WEIR_TEST_SEED", "1"))
MINUTES = float(os.environ.get("WEIR_TEST_MINUTES", "0"))
PATIENCE_SECONDS = 600
ENTITIES = "MATCH (e:N) RETURN elementId(e) AS id, e {.*} UNION MATCH ()-[e]->() RETURN elementId(e) AS id, e {.*}"


def await_sink(neo4j, topic, is_done):
    def ended():
        row = status(neo4j)[topic]
        assert row["state"] != "FAILED", row["lastError"]
        return row["lag"] == 0 and is_done()

    wait_until(ended, PATIENCE_SECONDS, f"the sink of {topic}", step=1)


def graph_of(neo4j):
    return {
        entity: count for entity, count in graphs.snapshot(neo4j, ("SourceEvent", "sourceId")).items() if "N" in entity
    }


def assert_the_checks_can_fail(changes):
    middle = next(i for i, record in enumerate(changes) if record.json["meta"]["operation"] == "updated")
    lost, repeated = changes[:middle] + changes[middle + 1 :], [*changes, replace(changes[middle])]
    for broken in (lost, repeated):
        with pytest.raises(AssertionError):
            checks.without_repeats(sorted(broken, key=lambda record: record.partition), repeats_allowed=False)
    with pytest.raises(AssertionError):
        checks.rebuild([changes[middle], *lost])


def test_nothing_is_lost_repeated_or_reordered(servers):
    """The seed chooses which line is the source, and whether it uses Kafka transactions."""
    lines = ["5", "2026"] if SEED % 2 else ["2026", "5"]
    world = World(servers, *lines, transactional=SEED % 4 >= 2)
    injector = Injector(world, random.Random(SEED))
    with Clients(world, SEED).running() as clients:
        wait_until(lambda: len(clients.acknowledged) > 30, PATIENCE_SECONDS, "commits")
        ending = time.monotonic() + 60 * MINUTES
        for name in injector.chance.sample(list(WEIGHTS), len(WEIGHTS)):
            injector.inject(name)
        while time.monotonic() < ending:
            injector.inject()

    drain(world.source, PATIENCE_SECONDS)
    isolation = "read_committed" if world.transactional else "read_uncommitted"
    sent = [read_topic(world.kafka, topic, isolation) for topic in (CHANGES, NOTES)]
    changes, notes = (checks.without_repeats(records, not world.transactional) for records in sent)
    repeats = sum(map(len, sent)) - len(changes) - len(notes)
    print(f"\nseed {SEED}: {injector.counts.total()} faults {dict(injector.counts)}")
    print(f"{len(clients.acknowledged)} commits, {len(changes)} events, {repeats} repeats, {clients.produced} inputs")

    entities = checks.rebuild(changes)
    assert entities == {row["id"]: row["e"] for row in world.source.run(ENTITIES)}
    checks.check_commits(clients, entities, notes)
    assert_the_checks_can_fail(changes)

    original = graph_of(world.source)
    await_sink(world.replica, CHANGES, lambda: graph_of(world.replica) == original)

    def tallies():
        return {row["n"]: row["times"] for row in world.source.run("MATCH (t:Tally) RETURN t.n AS n, t.times AS times")}

    await_sink(
        world.source,
        INPUT,
        lambda: len(tallies()) + len({r.key for r in read_topic(world.kafka, DEAD)}) >= clients.produced,
    )
    checks.check_sink(clients.produced, tallies(), read_topic(world.kafka, DEAD))
