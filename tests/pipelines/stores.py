"""The other stores of the examples, each on loopback and in a folder of its own."""

import os
import shutil
import subprocess
import tempfile
from contextlib import ExitStack
from pathlib import Path

from devtools import conda, maven, toolchain
from devtools.commands import Failure, output_of
from devtools.releases import kafka_jars
from devtools.servers.jvm import QUICK_START, JavaServer, java
from devtools.servers.kafka import WARNINGS_ONLY
from devtools.servers.ports import LOOPBACK, free_port, is_listening
from devtools.waiting import wait_until

# PostgreSQL and OpenSearch do not run as root.
UNPRIVILEGED = ["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups", "--pdeathsig", "KILL"]
AS_USER = UNPRIVILEGED if os.geteuid() == 0 else []
CONNECTORS = {
    "mongo-kafka": "org.mongodb.kafka:mongo-kafka-connect:2.0.1",
    "debezium-postgres": "io.debezium:debezium-connector-postgres:3.7.1.Final",
}


class Store(JavaServer):
    def serve(self, cleanup: ExitStack, command, port, env=None):
        cleanup.callback(self.stop)
        self._launch(command, env or {}, lambda: is_listening(port))
        return self


def new_store(cleanup):
    """Its folder is outside pytest's, which only this user can enter."""
    folder = Path(cleanup.enter_context(tempfile.TemporaryDirectory(prefix="weir-")))
    if AS_USER:
        os.chown(folder, 65534, 65534)
    return Store(folder)


def mongodb(cleanup):
    port, store = free_port(), new_store(cleanup)
    program = conda.prefix("mongodb", ["mongodb=8.0.23"]) / "bin" / "mongod"
    options = ["--bind_ip", LOOPBACK, "--port", str(port), "--nounixsocket", "--replSet", "r", "--dbpath", store.home]
    store.serve(cleanup, [program, *options, "--setParameter=shutdownTimeoutMillisForSignaledShutdown=0"], port)
    return port


def postgresql(cleanup):
    """Returns the port, and a function that runs SQL."""
    programs = max(Path("/usr/lib/postgresql").glob("*/bin"), default=None)
    if not programs:
        raise Failure("this example needs PostgreSQL: apt-get install postgresql")
    port, store = free_port(), new_store(cleanup)
    data = store.home / "data"
    output_of([*AS_USER, programs / "initdb", "--no-sync", "--auth=trust", "--username=postgres", data], store.home)
    settings = [f"listen_addresses={LOOPBACK}", f"port={port}", "unix_socket_directories=", "wal_level=logical"]
    store.serve(cleanup, [*AS_USER, programs / "postgres", "-D", data, *(f"--{each}" for each in settings)], port)
    address = ["-h", LOOPBACK, "-p", str(port), "-U", "postgres"]
    wait_until(lambda: subprocess.run([programs / "pg_isready", "-q", *address], check=False).returncode == 0)
    return port, lambda sql: output_of([programs / "psql", *address, "-v", "ON_ERROR_STOP=1", "-c", sql])


def _link_or_copy(source, target):
    try:
        os.link(source, target)
    except OSError:
        shutil.copy2(source, target)


def opensearch(cleanup):
    """It runs from a copy, since the user that it runs as may not be able to read the cache."""
    port, store = free_port(), new_store(cleanup)
    home, jdk, config = (store.home / name for name in ("opensearch", "jdk", "config"))
    installed = conda.prefix("opensearch-3.5.0", ["opensearch=3.5.0"]) / "libexec" / "opensearch"
    shutil.copytree(installed, home, copy_function=_link_or_copy)
    shutil.copytree(toolchain.jdk_prefix(21), jdk, symlinks=True, copy_function=_link_or_copy)
    shutil.copytree(installed / "config", config)
    (home / "plugins").mkdir()
    options = config / "jvm.options"
    options.write_text("".join(line for line in options.read_text().splitlines(True) if "logs/" not in line))
    config.chmod(0o777)
    settings = {
        "network.host": LOOPBACK,
        "http.port": port,
        "transport.port": free_port(),
        "discovery.type": "single-node",
        "cluster.routing.allocation.disk.threshold_enabled": "false",
        "path.data": store.home / "data",
        "path.logs": store.home / "logs",
    }
    env = {
        "OPENSEARCH_JAVA_HOME": str(jdk / toolchain.java_home(21).relative_to(toolchain.jdk_prefix(21))),
        "OPENSEARCH_PATH_CONF": str(config),
        "OPENSEARCH_TMPDIR": str(store.home),
        "OPENSEARCH_JAVA_OPTS": "-Xms400m -Xmx400m -XX:TieredStopAtLevel=1",
    }
    command = [*AS_USER, home / "bin" / "opensearch", *(f"-E{key}={value}" for key, value in settings.items())]
    store.serve(cleanup, command, port, env)
    return f"http://{LOOPBACK}:{port}"


def connect(cleanup, folder, plugin, port, files):
    """A standalone Kafka Connect worker. The first file is its own, and the others are connectors."""
    jars = folder / "plugins" / plugin
    jars.mkdir(parents=True)
    for jar in maven.jars(plugin, [CONNECTORS[plugin]]).glob("*.jar"):
        if not jar.name.startswith(("kafka-", "connect-", "slf4j", "jakarta.ws", "javax.ws")):
            _link_or_copy(jar, jars / jar.name)
    jvm = [java(17), "-Xmx512m", WARNINGS_ONLY, *QUICK_START, "-cp", kafka_jars() / "*"]
    return Store(folder).serve(cleanup, [*jvm, "org.apache.kafka.connect.cli.ConnectStandalone", *files], port)
