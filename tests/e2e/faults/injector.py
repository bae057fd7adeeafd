"""The faults. Each has been mended by the time that it returns, though its effects may last into the next."""

import resource
import time
from collections import Counter
from contextlib import suppress

from confluent_kafka import KafkaException
from confluent_kafka.admin import AdminClient, NewPartitions
from neo4j.exceptions import DriverError, Neo4jError

from devtools.topics import client_settings
from faults.world import CHANGES, INPUT

MAX_PARTITIONS = 12
# Restarts are rare only because they are slow.
WEIGHTS = {
    "kill_source": 3,
    "kill_replica": 2,
    "kill_broker": 3,
    "fail_disk": 1,
    "pause_neo4j": 15,
    "pause_broker": 15,
    "cut_connections": 30,
    "reload_settings": 12,
    "add_partition": 3,
    "start_snapshot": 6,
    "force_rotation": 10,
}


class Injector:
    def __init__(self, world, chance):
        self.world, self.chance, self.counts = world, chance, Counter()

    def inject(self, name=None):
        name = name or self.chance.choices(list(WEIGHTS), list(WEIGHTS.values()))[0]
        time.sleep(self.chance.uniform(0, 0.6))
        getattr(self, name)()
        self.counts[name] += 1

    def _freeze(self, server):
        server.pause()
        time.sleep(self.chance.choice([0.1, 0.3, 1.5]) if self.chance.random() < 0.93 else 6)
        server.resume()

    def _run(self, query, **parameters):
        with suppress(DriverError, Neo4jError):
            self.world.source.run(query, **parameters)

    @staticmethod
    def _restart(server):
        server.kill()
        server.start()

    def kill_source(self):
        self._restart(self.world.source)

    def kill_replica(self):
        self._restart(self.world.replica)

    def kill_broker(self):
        self._restart(self.chance.choice(self.world.brokers))

    def fail_disk(self):
        """A limit on file size fails every write, as a full disk does, without root. Neo4j then needs a restart."""
        server = self.chance.choice([self.world.source, self.world.replica])
        resource.prlimit(server.pid, resource.RLIMIT_FSIZE, (1, resource.RLIM_INFINITY))
        time.sleep(2)
        self._restart(server)

    def pause_neo4j(self):
        self._freeze(self.chance.choice([self.world.source, self.world.replica]))

    def pause_broker(self):
        self._freeze(self.chance.choice(self.world.brokers))

    def cut_connections(self):
        for relay in self.chance.sample(self.world.relays, self.chance.randint(1, 3)):
            relay.cut()

    def reload_settings(self):
        key = self.chance.choice(["kafka.linger.ms", "streams.sink.batch.size"])
        self.world.settings[key] = self.chance.randint(1, 20)
        self.world.source.write_streams_conf(self.world.settings)

    def add_partition(self):
        self.world.partitions = min(self.world.partitions + 1, MAX_PARTITIONS)
        admin = AdminClient(client_settings(self.world.kafka) | {"log_level": 0})
        for future in admin.create_partitions(
            [NewPartitions(topic, self.world.partitions) for topic in (CHANGES, INPUT)]
        ).values():
            with suppress(KafkaException):
                future.result()

    def start_snapshot(self):
        self._run("CALL streams.source.snapshot()")

    def force_rotation(self):
        """Checkpoints, and with them pruning, come every two seconds."""
        self._run("MERGE (p:Padding) SET p.text = $text", text=self.chance.randbytes(150_000).hex())
