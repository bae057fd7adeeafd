"""What the tests of the source share."""

import os
from contextlib import contextmanager

import pytest

from devtools.releases import LINES
from support import read_topic, status, unique_name, wait_until

MISSPELT = "streams.source.topic.node.misspelt"


def on_line(name):
    """For a test that restarts servers, which is slow. WEIR_TEST_EVERY_LINE=1 runs it on the others too."""
    return pytest.mark.parametrize("line", list(LINES) if os.environ.get("WEIR_TEST_EVERY_LINE") else [name])


def set_settings(neo4j, settings):
    neo4j.run("CALL streams.configuration.set($settings, {save: false})", settings=settings)


def remove_settings(neo4j, *keys):
    neo4j.run("CALL streams.configuration.remove($keys, {save: false})", keys=list(keys))


@contextmanager
def settings_in_force(neo4j, settings):
    set_settings(neo4j, settings)
    try:
        yield
    finally:
        remove_settings(neo4j, *settings)


def held(neo4j):
    """An unknown source key holds the source, so what is committed meanwhile is read late."""
    return settings_in_force(neo4j, {MISSPELT: "*"})


def unique_label():
    return unique_name("L").replace("-", "")


def drain(neo4j, seconds=120):
    neo4j.run("CALL streams.source.drain({timeout: $ms})", ms=seconds * 1000)


def sent(neo4j, kafka, topic, isolation="read_uncommitted"):
    """All that the topic holds once the source has nothing left to send."""
    drain(neo4j)
    return read_topic(kafka, topic, isolation)


def source(neo4j):
    return status(neo4j)["source"]


def await_source(neo4j, state, *words):
    """The source's row, once it has that state and its last error has those words."""
    rows = []

    def is_so():
        rows[:] = [source(neo4j)]
        return rows[0]["state"] == state and all(word in (rows[0]["lastError"] or "") for word in words)

    try:
        wait_until(is_so, 90)
    except TimeoutError:
        raise TimeoutError(f"the source is not {state} with {words}: {rows[0]}") from None
    return rows[0]


def record_id(record):
    return tuple(int(part) for part in record.headers["weir.id"].split(b"-"))


def sequence(record):
    return int(record.headers["weir.seq"])


def after(record):
    return record.json["payload"]["after"]["properties"]


def assert_dense_and_ordered(records):
    """No record is missing or repeated, and each partition is in the order of the stream."""
    in_stream_order = sorted(records, key=record_id)
    assert [sequence(record) for record in in_stream_order] == list(range(1, len(records) + 1))
    assert len({record_id(record) for record in records}) == len(records)
    assert records == sorted(in_stream_order, key=lambda record: record.partition)
