"""The servers of the end-to-end tests. A test that stops or reconfigures a server makes its own."""

import os
from contextlib import ExitStack
from functools import partial

import pytest

from checked_servers import CheckedServers
from devtools.releases import LINES
from devtools.servers.ports import HALF
from devtools.servers.registry import Registry
from source_support import Feed
from support import HTTP_MOUNT

SECOND_HALF = {"test_faults.py", "test_security.py", "test_settings.py", "test_source_trouble.py"}


def half_of(item):
    """Each half has one line, and so one shared server. Modules with servers of their own are dealt out."""
    line = getattr(item, "callspec", None) and item.callspec.params.get("line")
    return list(LINES).index(line) if line else int(item.path.name in SECOND_HALF)


def pytest_collection_modifyitems(items):
    if half := os.environ.get(HALF):
        items[:] = [item for item in items if half_of(item) == int(half)]


@pytest.fixture(scope="session", params=LINES)
def line(request):
    return request.param


@pytest.fixture(scope="session")
def kafka(tmp_path_factory):
    with CheckedServers(tmp_path_factory.mktemp) as shared:
        yield shared.kafka()


@pytest.fixture(scope="session")
def neo4j(line, kafka, tmp_path_factory):
    with CheckedServers(tmp_path_factory.mktemp) as shared:
        yield shared.neo4j(line, {"kafka.bootstrap.servers": kafka.address}, settings=HTTP_MOUNT)


@pytest.fixture(scope="session")
def registry(tmp_path_factory):
    server = Registry(tmp_path_factory.mktemp("registry")).start()
    yield server
    server.kill()


@pytest.fixture
def servers(tmp_path_factory):
    """Makes private servers, which end with the test."""
    with CheckedServers(tmp_path_factory.mktemp) as private:
        yield private


@pytest.fixture
def new_kafka(servers):
    return servers.kafka


@pytest.fixture
def new_neo4j(servers, line):
    """A test that asks for this runs once for each line."""
    return partial(servers.neo4j, line)


@pytest.fixture
def feed(neo4j, kafka):
    with ExitStack() as cleanup:
        yield Feed(neo4j, kafka, cleanup)


@pytest.fixture
def one_line(line):
    """Skips a test on all lines but one."""
    if line != "5":
        pytest.skip("Neo4j's release plays no part in this")
