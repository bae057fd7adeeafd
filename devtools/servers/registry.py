"""A schema registry: Apicurio, which speaks Confluent's API and keeps its schemas in memory."""

from http.client import HTTPConnection
from pathlib import Path

from devtools.releases import registry_jar
from devtools.servers.jvm import QUICK_START, JavaServer, java
from devtools.servers.ports import LOOPBACK, free_port

API = "/apis/ccompat/v7"


class Registry(JavaServer):
    def __init__(self, folder: Path) -> None:
        super().__init__(folder)
        self.port = free_port()
        self.url = f"http://{LOOPBACK}:{self.port}{API}"

    def start(self) -> "Registry":
        properties = {
            "quarkus.http.host": LOOPBACK,
            "quarkus.http.port": self.port,
            "quarkus.management.host": LOOPBACK,
            "quarkus.management.port": free_port(),
            "quarkus.log.level": "WARN",
            "registry.enable.sentry": "false",
        }
        options = [f"-D{name}={value}" for name, value in properties.items()]
        self._launch([java(17), "-Xmx256m", *QUICK_START, *options, "-jar", registry_jar()], {}, self._answers)
        return self

    def _answers(self) -> bool:
        connection = HTTPConnection(LOOPBACK, self.port, timeout=30)
        try:
            connection.request("GET", f"{API}/subjects")
            return connection.getresponse().status == 200
        except OSError:
            return False
        finally:
            connection.close()
