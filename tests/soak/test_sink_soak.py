"""The sink under many kills, and what bad records and idleness cost it."""

import random
import time
from contextlib import closing

import psutil

from sinks import TOLERANT, LiveSinks, create, wait_for_sink
from support import create_topic, produce, unique_name
from test_sink_recovery import assert_exact, kill_while_draining, start_counting


def test_counts_are_exact_after_many_kills(kafka, new_neo4j):
    neo4j, counted, created = start_counting(kafka, new_neo4j)
    rounds, each, chance = 12, 8000, random.Random(5)
    for start in range(0, rounds * each, each):
        kill_while_draining(kafka, neo4j, counted, created, range(start, start + each), chance.randrange(1, 4000))
        neo4j.start()
    assert_exact(neo4j, counted, created, rounds * each)


def test_one_bad_record_in_a_thousand_costs_at_most_half_the_speed(kafka, new_neo4j):
    """Neo4j itself refuses the bad records, which is the dear kind."""
    neo4j = new_neo4j({"kafka.bootstrap.servers": kafka.address, "streams.source.enabled": False})
    neo4j.run("CREATE CONSTRAINT FOR (n:Item) REQUIRE n.i IS UNIQUE")
    neo4j.run("CREATE (:Item {i: -1})")
    count, seconds, chance = 100_000, {}, random.Random(5)
    queue = {"streams.sink.errors.deadletterqueue.topic.name": create_topic(kafka, unique_name("dead"))}
    sinks = LiveSinks(neo4j)
    for number, spoilt in enumerate([True, False, True]):
        topic = create_topic(kafka, unique_name(), 2)
        bad = set(chance.sample(range(count), count // 1000 if spoilt else 0))
        produce(kafka, topic, (create("Item", i=-1 if i in bad else number * count + i) for i in range(count)))
        began = time.monotonic()
        sinks.set({"streams.sink.topic.cud": topic} | TOLERANT | queue)
        wait_for_sink(neo4j, topic, records=count - len(bad), errors=len(bad))
        seconds[spoilt] = time.monotonic() - began
    print(f"{count} records took {seconds[False]:.2f} s, and {seconds[True]:.2f} s with bad ones")
    assert seconds[True] <= 2 * seconds[False]


def test_an_idle_sink_uses_next_to_no_processor_time(neo4j, kafka):
    topic = create_topic(kafka, unique_name(), 4)
    produce(kafka, topic, [create("Item", i=1)])

    def used_by_weir():
        threads = psutil.Process(neo4j.pid).threads()
        ours = [each for each in threads if psutil.Process(each.id).name().startswith(("weir", "rdk:"))]
        return sum(each.user_time + each.system_time for each in ours)

    with closing(LiveSinks(neo4j)) as sinks:
        sinks.set({"streams.sink.topic.cud": topic})
        wait_for_sink(neo4j, topic, records=1)
        before = used_by_weir()
        time.sleep(20)
        share = (used_by_weir() - before) / 20
    print(f"idle: {share:.2%} of a core")
    assert share < 0.01
