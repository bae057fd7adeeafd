"""A Neo4j Community server, started as its own launcher would start it."""

import os
import shutil
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from neo4j import Driver, GraphDatabase, NotificationMinimumSeverity

from devtools.project import JAR
from devtools.releases import LINES
from devtools.servers.jvm import JavaServer, java
from devtools.servers.ports import LOOPBACK, free_port
from devtools.servers.properties import Settings, properties_text

OPENED_PACKAGES = ("java.nio", "java.io", "sun.nio.ch", "java.util.concurrent")
STARTED = "INFO  Started."


class Neo4j(JavaServer):
    """`settings`, `env` and `jvm_options` are read at each start. Plugins are copied once, here."""

    def __init__(
        self,
        line: str,
        folder: Path,
        streams_conf: Settings | str | None = None,
        settings: Settings | None = None,
        plugins: Sequence[Path] | None = None,
        env: Mapping[str, str] | None = None,
        jvm_options: Sequence[str] = (),
        heap: str = "1g",
        auth: tuple[str, str] | None = None,
    ) -> None:
        super().__init__(folder)
        self.line = LINES[line]
        bolt, http = (f"{LOOPBACK}:{free_port()}" for _ in range(2))
        self.bolt, self.http = f"bolt://{bolt}", f"http://{http}"
        self.env = dict(env or {})
        self.jvm_options = [f"-Xmx{heap}", *jvm_options]
        self.auth = auth
        self.settings: dict[str, object] = {
            "server.default_listen_address": LOOPBACK,
            "server.bolt.listen_address": bolt,
            "server.bolt.advertised_address": bolt,
            "server.http.enabled": True,
            "server.http.listen_address": http,
            "server.http.advertised_address": http,
            "server.memory.pagecache.size": "64m",
            "db.tx_log.preallocate": False,
            # Bolt otherwise idles for ten seconds at every stop.
            "internal.dbms.bolt.netty_server_shutdown_quiet_period": 0,
            "dbms.security.auth_enabled": False,
            "dbms.usage_report.enabled": False,
            **self.line.offline_settings,
            **(settings or {}),
        }
        self._driver: Driver | None = None
        for name in ("conf", "data", "logs", "plugins"):
            (self.home / name).mkdir(exist_ok=True)
        for plugin in [JAR] if plugins is None else plugins:
            shutil.copy(plugin, self.home / "plugins")
        if streams_conf is not None:
            self.write_streams_conf(streams_conf)

    def start(self) -> "Neo4j":
        self._close_driver()
        conf = self.home / "conf"
        (conf / "neo4j.conf").write_text(properties_text(self.settings))
        command: list[str | Path] = [
            java(self.line.java_release),
            *(f"--add-opens=java.base/{package}=ALL-UNNAMED" for package in OPENED_PACKAGES),
            "--enable-native-access=ALL-UNNAMED",
            "-Dfile.encoding=UTF-8",
            *self.jvm_options,
            "-cp",
            os.pathsep.join(str(folder / "*") for folder in (self.home / "plugins", conf, self.line.jars())),
            self.line.main_class,
            f"--home-dir={self.home}",
            f"--config-dir={conf}",
            "--console-mode",
        ]
        earlier_starts = self.console().count(STARTED)
        self._launch(command, self.env, lambda: self.console().count(STARTED) > earlier_starts)
        return self

    def stop(self) -> float:
        self._close_driver()
        return super().stop()

    def write_streams_conf(self, content: Settings | str) -> None:
        """Replaces the file in one step, since a running server may be watching it."""
        draft = self.home / "streams.conf.new"
        draft.write_text(content if isinstance(content, str) else properties_text(content), encoding="utf-8")
        draft.replace(self.home / "conf" / "streams.conf")

    @property
    def driver(self) -> Driver:
        """A new one after each start, so that it holds no connection to an earlier process."""
        if self._driver is None:
            self._driver = GraphDatabase.driver(
                self.bolt,
                auth=self.auth,
                telemetry_disabled=True,
                notifications_min_severity=NotificationMinimumSeverity.OFF,
            )
        return self._driver

    def run(self, query: str, /, **parameters: object) -> list[dict[str, Any]]:
        """Runs one auto-commit transaction, and never retries it."""
        with self.driver.session(database="neo4j", disable_auto_commit_retries=True) as session:
            return session.run(query, parameters).data()

    def log(self) -> str:
        """The console's output, then the lines of neo4j.log that are not in it."""
        console = self.console()
        shown = set(console.splitlines(keepends=True))
        return console + "".join(line for line in self._log("neo4j.log").splitlines(keepends=True) if line not in shown)

    def debug_log(self) -> str:
        return self._log("debug.log")

    def _log(self, name: str) -> str:
        file = self.home / "logs" / name
        return file.read_text(errors="replace") if file.exists() else ""

    def _close_driver(self) -> None:
        if self._driver is not None:
            self._driver.close()
            self._driver = None
