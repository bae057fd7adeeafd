"""Clients that carry on whatever happens to the servers, and remember what they were told."""

import itertools
import json
import random
import threading
from contextlib import contextmanager, suppress

from confluent_kafka import Producer
from neo4j import GraphDatabase
from neo4j.exceptions import DriverError, Neo4jError

from devtools.topics import client_settings
from faults.world import INPUT, NOTES
from source_support import RANDOM_WRITES

KEYS = 40
CONSTRAINT_CHANGES = [
    "CREATE CONSTRAINT passing IF NOT EXISTS FOR (n:N) REQUIRE n.commit IS UNIQUE",
    "DROP CONSTRAINT passing IF EXISTS",
]


def is_bad(number):
    return number % 50 == 0


class Clients:
    """Each transaction has a number, which it publishes and, unless it only reads, stores in a node."""

    def __init__(self, world, seed):
        self.world, self.seed = world, seed
        self.numbers, self.ending = itertools.count(), threading.Event()
        self.acknowledged, self.read_only, self.rolled_back = set(), set(), set()
        self.produced = 0

    def transact(self, session, chance):
        number = next(self.numbers)
        if chance.random() < 0.01:
            session.run(chance.choice(CONSTRAINT_CHANGES)).consume()
        with session.begin_transaction() as transaction:
            transaction.run("CALL streams.publish($topic, $number)", topic=NOTES, number=number)
            if chance.random() < 0.2:
                self.read_only.add(number)
            else:
                transaction.run("CREATE (:N {k: $key, commit: $number})", key=-1 - number, number=number)
                for query in chance.choices(RANDOM_WRITES, k=chance.randint(0, 4)):
                    transaction.run(query.replace("$L", "N"), a=chance.randrange(KEYS), b=chance.randrange(KEYS))
            if chance.random() < 0.1:
                self.rolled_back.add(number)
                transaction.rollback()
                return
        self.acknowledged.add(number)

    def write(self, name):
        chance = random.Random(f"{self.seed} {name}")
        with GraphDatabase.driver(self.world.source.bolt, telemetry_disabled=True) as driver:
            while not self.ending.wait(0.05):
                with suppress(DriverError, Neo4jError, OSError), driver.session(database="neo4j") as session:
                    self.transact(session, chance)

    def produce(self):
        producer = Producer(
            client_settings(self.world.kafka) | {"enable.idempotence": True, "message.timeout.ms": 0, "log_level": 0}
        )
        while not self.ending.wait(0.05):
            for number in range(self.produced, self.produced + 3):
                value = f"{{broken {number}" if is_bad(number) else json.dumps({"n": number})
                producer.produce(INPUT, value, str(number))
            self.produced += 3
            producer.poll(0)
        producer.flush()

    @contextmanager
    def running(self):
        threads = [threading.Thread(target=self.write, args=(name,), daemon=True) for name in range(3)]
        threads.append(threading.Thread(target=self.produce, daemon=True))
        for thread in threads:
            thread.start()
        try:
            yield self
        finally:
            self.ending.set()
            for thread in threads:
                thread.join(300)
