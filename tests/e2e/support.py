"""What end-to-end tests use to reach the servers that the fixtures give them."""

import uuid

from devtools.topics import Record, TopicReader, create_topic, produce, read_topic
from devtools.waiting import wait_until

__all__ = [
    "HTTP_MOUNT",
    "Record",
    "TopicReader",
    "create_topic",
    "produce",
    "read_topic",
    "status",
    "unique_name",
    "wait_for_records",
    "wait_until",
]

HTTP_MOUNT = {"server.unmanaged_extension_classes": "weir.rest=/streams"}


def unique_name(stem="topic"):
    """For a topic or a consumer group on a server that other tests share."""
    return f"{stem}-{uuid.uuid4().hex[:10]}"


def wait_for_records(kafka, topic, count, timeout=60, isolation="read_committed"):
    """All that the topic holds, once that is `count` records or more."""
    records = []

    def enough():
        records[:] = read_topic(kafka, topic, isolation)
        return len(records) >= count

    try:
        wait_until(enough, timeout)
    except TimeoutError:
        raise TimeoutError(f"{topic} has {len(records)} of {count} records after {timeout} s: {records[-3:]}") from None
    return records


def status(neo4j):
    return {row["name"]: row for row in neo4j.run("CALL streams.status()")}
