"""What must hold once the faults have ended."""

from collections import Counter

from faults.clients import is_bad
from source_support import assert_dense_and_ordered, record_id


def without_repeats(records, repeats_allowed):
    """In the order of the stream. A repeat, where one is allowed, must be the same record under the same id."""
    first = {}
    for record in records:
        earlier = first.setdefault(record_id(record), record)
        assert earlier is record or repeats_allowed, f"{record_id(record)} was sent twice"
        assert (earlier.key, earlier.value, earlier.headers) == (record.key, record.value, record.headers)
    assert_dense_and_ordered(list(first.values()))
    return [first[each] for each in sorted(first)]


def rebuild(changes):
    """Each entity's properties. Every event must continue from the last, and a snapshot must agree with it."""
    images = {}
    for event in (record.json for record in changes):
        payload = event["payload"]
        expected = payload["after"] if event["meta"].get("snapshot") else payload["before"]
        assert images.pop(payload["elementId"], None) == expected, f"{event} does not follow from the last event"
        if payload["after"]:
            images[payload["elementId"]] = payload["after"]
    return {entity: image["properties"] for entity, image in images.items()}


def check_commits(clients, entities, notes):
    stored = {properties["commit"] for properties in entities.values() if "commit" in properties}
    published = Counter(record.json["payload"] for record in notes)
    assert set(published.values()) == {1}
    assert clients.acknowledged <= set(published)
    assert not clients.rolled_back & set(published)
    assert set(published) - clients.read_only == stored


def check_sink(produced, tallies, dead_letters):
    """Dead letters are at least once."""
    assert tallies == {number: 1 for number in range(produced) if not is_bad(number)}
    assert {int(record.key) for record in dead_letters} == set(filter(is_bad, range(produced)))
