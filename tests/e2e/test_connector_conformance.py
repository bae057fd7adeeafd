"""The scenarios of tests/conformance/sink, each through the REST calls on both Neo4j lines."""

import json
from pathlib import Path

import pytest

from sinks import wipe
from tests.conformance.sink import run as conformance

SCENARIOS = [
    pytest.param(scenario, id=f"{file.stem}: {scenario['name']}")
    for file in sorted(Path(conformance.__file__).parent.glob("*.json"))
    for scenario in json.loads(file.read_text(encoding="utf-8"))
]


@pytest.fixture(scope="module")
def target(neo4j, kafka):
    target = conformance.Target(f"{neo4j.http}/streams", neo4j.bolt, kafka.address, timeout=60)
    with target.driver:
        yield target
    wipe(neo4j)


@pytest.mark.parametrize("scenario", SCENARIOS)
def test_connector_scenario(target, scenario):
    assert conformance.differences(*target.observe(scenario)) == []
