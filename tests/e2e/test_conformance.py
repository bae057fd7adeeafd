"""The scenarios of tests/conformance/streams, each on both Neo4j lines."""

import json
from contextlib import closing
from pathlib import Path

import pytest

from tests.conformance.streams import run as conformance

# Waits end as soon as a record arrives, so a long limit costs nothing unless a scenario fails.
PATIENCE_SECONDS = 20
SCENARIOS = [
    pytest.param(scenario, id=f"{file.stem}: {scenario['name']}")
    for file in sorted(Path(conformance.__file__).parent.glob("*.json"))
    for scenario in json.loads(file.read_text(encoding="utf-8"))
]


@pytest.fixture(scope="module")
def runner(neo4j, kafka):
    with closing(conformance.Runner(neo4j.driver, kafka.address, PATIENCE_SECONDS)) as runner:
        yield runner


@pytest.mark.parametrize("scenario", SCENARIOS)
def test_scenario(runner, scenario):
    """The runner raises Mismatch wherever the server departs from what the scenario expects."""
    runner.run(scenario)
