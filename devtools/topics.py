"""Making, filling and reading the topics of a Kafka server."""

import json
from collections.abc import Iterable, Mapping
from contextlib import closing
from dataclasses import dataclass, field
from typing import Any

from confluent_kafka import OFFSET_BEGINNING, Consumer, KafkaError, KafkaException, Message, Producer, TopicPartition
from confluent_kafka.admin import AdminClient
from confluent_kafka.cimpl import NewTopic

from devtools.servers import Kafka
from devtools.waiting import wait_until

TIMEOUT = 60
ANY_PARTITION = -1


@dataclass(frozen=True)
class Record:
    """When produced, bytes are sent as they are, None as no key or a tombstone, and anything else as JSON.

    When read, the key and the value are bytes or None.
    """

    value: Any
    key: Any = None
    headers: Mapping[str, bytes | str | None] = field(default_factory=dict)
    partition: int = ANY_PARTITION
    offset: int | None = None
    timestamp: int = 0

    @property
    def json(self) -> Any:
        return None if self.value is None else json.loads(self.value)

    @property
    def json_key(self) -> Any:
        return None if self.key is None else json.loads(self.key)


def client_settings(kafka: Kafka) -> dict[str, Any]:
    return {
        "bootstrap.servers": kafka.address,
        "enable.metrics.push": False,
        "topic.metadata.refresh.fast.interval.ms": 20,
    }


def create_topic(kafka: Kafka, topic: str, partitions: int = 1, config: Mapping[str, object] | None = None) -> str:
    """Returns the name, once every partition has a leader that answers."""
    admin = AdminClient(client_settings(kafka))
    description = NewTopic(topic, partitions, config={key: str(value) for key, value in (config or {}).items()})
    admin.create_topics([description], request_timeout=TIMEOUT)[topic].result()
    with closing(_consumer(kafka)) as consumer:

        def is_served() -> bool:
            try:
                return all(consumer.get_watermark_offsets(TopicPartition(topic, n), TIMEOUT) for n in range(partitions))
            except KafkaException:
                return False

        wait_until(is_served, TIMEOUT, f"leaders for {topic}", step=0.01)
    return topic


def produce(kafka: Kafka, topic: str, records: Iterable[object]) -> int:
    """Sends each Record or bare value in order, and returns their number once the broker has them all."""
    producer = Producer(client_settings(kafka) | {"max.in.flight": 1, "message.max.bytes": 100 << 20})
    errors: list[KafkaError] = []

    def note(error: KafkaError | None, _: Message) -> None:
        if error:
            errors.append(error)

    def offer(record: Record) -> bool:
        try:
            producer.produce(
                topic,
                _encoded(record.value),
                _encoded(record.key),
                partition=record.partition,
                timestamp=record.timestamp,
                headers=dict(record.headers),
                on_delivery=note,
            )
        except BufferError:
            producer.poll(0.1)
            return False
        return True

    count = 0
    for each in records:
        record = each if isinstance(each, Record) else Record(each)
        while not offer(record):
            pass
        count += 1
    if producer.flush(TIMEOUT):
        raise TimeoutError(f"the broker did not take every record for {topic}")
    if errors:
        raise KafkaException(errors[0])
    return count


class TopicReader:
    """Follows a topic from its beginning, in no consumer group."""

    def __init__(self, kafka: Kafka, topic: str, isolation: str = "read_committed") -> None:
        self._consumer = _consumer(kafka, isolation)
        self._partitions = set(self._consumer.list_topics(topic, TIMEOUT).topics[topic].partitions)
        self._at_end: set[int | None] = set()
        self._consumer.assign([TopicPartition(topic, number, OFFSET_BEGINNING) for number in self._partitions])

    @property
    def reached_end(self) -> bool:
        """Whether each partition has at some time been read to its end. A topic that does not exist has none."""
        return self._at_end >= self._partitions

    def poll(self) -> list[Record]:
        """The records that have arrived, after a short wait if there are few."""
        records = []
        for message in self._consumer.consume(10_000, 0.02):
            error = message.error()
            if error is None:
                records.append(_record_of(message))
            elif error.code() == KafkaError._PARTITION_EOF:
                self._at_end.add(message.partition())
            else:
                raise KafkaException(error)
        return records

    def close(self) -> None:
        self._consumer.close()


def read_topic(kafka: Kafka, topic: str, isolation: str = "read_committed") -> list[Record]:
    """All that the topic holds now, by partition and then by offset."""
    records: list[Record] = []
    with closing(TopicReader(kafka, topic, isolation)) as reader:

        def read_more() -> bool:
            records.extend(reader.poll())
            return reader.reached_end

        wait_until(read_more, 5 * TIMEOUT, f"the end of {topic}", step=0)
    return sorted(records, key=lambda record: record.partition)


def _consumer(kafka: Kafka, isolation: str = "read_committed") -> Consumer:
    settings = {
        "group.id": "never-joined",
        "enable.auto.commit": False,
        "auto.offset.reset": "earliest",
        "enable.partition.eof": True,
        "isolation.level": isolation,
        "fetch.wait.max.ms": 10,
        "fetch.queue.backoff.ms": 10,
    }
    return Consumer(client_settings(kafka) | settings)


def _encoded(content: object) -> bytes | None:
    return content if content is None or isinstance(content, bytes) else json.dumps(content).encode()


def _record_of(message: Message) -> Record:
    headers = dict(message.headers() or {})
    return Record(
        message.value(), message.key(), headers, message.partition() or 0, message.offset(), message.timestamp()[1]
    )
