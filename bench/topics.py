"""What the benchmark does with topics, beside filling them."""

import struct
from collections.abc import Iterator
from contextlib import closing

from confluent_kafka import OFFSET_BEGINNING, Consumer, Message, TopicPartition

from bench.rig import PATIENCE, Rig, expect
from devtools import toolchain
from devtools.commands import output_of
from devtools.project import ROOT
from devtools.topics import client_settings, create_topic


def consumer_of(rig: Rig, topic: str) -> Consumer:
    """Of the one partition, from its beginning."""
    consumer = Consumer(
        client_settings(rig.kafka)
        | {"group.id": "never-joined", "enable.auto.commit": False, "fetch.queue.backoff.ms": 10}
    )
    consumer.assign([TopicPartition(topic, 0, OFFSET_BEGINNING)])
    return consumer


def length_of(rig: Rig, topic: str) -> int:
    with closing(Consumer(client_settings(rig.kafka) | {"group.id": "never-joined"})) as consumer:
        return int(consumer.get_watermark_offsets(TopicPartition(topic, 0), PATIENCE)[1])


def messages_of(rig: Rig, topic: str) -> Iterator[Message]:
    left = length_of(rig, topic)
    with closing(consumer_of(rig, topic)) as consumer:
        while left > 0:
            messages = consumer.consume(min(left, 10_000), PATIENCE)
            expect(bool(messages) and not any(each.error() for each in messages), f"could not read {topic}")
            left -= len(messages)
            yield from messages


def _sized(content: bytes | str | None) -> bytes:
    data = content.encode() if isinstance(content, str) else content or b""
    return struct.pack("<i", len(data)) + data


def bare_producer_seconds(rig: Rig, topic: str) -> float:
    """How long librdkafka alone takes to send the topic's records to another: the best of two runs."""
    program, records = rig.folder / "bare_producer", rig.folder / "records"
    prefix = toolchain.libraries()
    flags = ["-O2", "-D_GNU_SOURCE", f"-I{ROOT}", f"-I{prefix}/include", f"-L{prefix}/lib", f"-Wl,-rpath,{prefix}/lib"]
    output_of([toolchain.gnu_tool("gcc"), *flags, ROOT / "bench" / "bare_producer.c", "-lrdkafka", "-o", program])
    with records.open("wb") as file:
        for message in messages_of(rig, topic):
            headers = dict(message.headers() or {})
            file.write(_sized(message.key()) + _sized(message.value()) + struct.pack("<i", len(headers)))
            file.writelines(_sized(name) + _sized(value) for name, value in headers.items())

    def once() -> float:
        copy = create_topic(rig.kafka, rig.new_name())
        seconds = float(output_of([program, rig.kafka.address, copy, records]).splitlines()[-1])
        expect(length_of(rig, copy) == length_of(rig, topic), "the bare producer lost records")
        return seconds

    return min(once(), once())
