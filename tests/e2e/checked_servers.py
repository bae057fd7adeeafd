"""Starts servers with the JVM's JNI checks on, and fails if a check spoke or a JVM crashed."""

import re
from contextlib import ExitStack

from devtools.servers import Kafka, Neo4j
from devtools.servers.jvm import QUICK_START

CHECK_JNI = "-Xcheck:jni"
JNI_COMPLAINT = re.compile(
    r"^(?:WARNING in native method|WARNING: JNI|FATAL ERROR in native method|Warning: Calling other JNI"
    r"|Warning: SIG\w+ handler).*\n(?:\tat .*\n|\t- .*\n)*",
    re.MULTILINE,
)


def jni_complaints(console):
    """Neo4j's own JNA draws warnings as it loads, which are not Weir's to mend."""
    return [each for each in JNI_COMPLAINT.findall(console) if "com.sun.jna." not in each or "\tat weir." in each]


class CheckedServers(ExitStack):
    """On leaving the block, the servers end in the reverse of the order in which they were made."""

    def __init__(self, new_folder):
        super().__init__()
        self._new_folder = new_folder

    def kafka(self, settings=None, start=True, jvm_options=(), **options):
        server = Kafka(self._new_folder("kafka"), settings, jvm_options=[CHECK_JNI, *jvm_options], **options)
        self.callback(_finish, server, server.kill)
        return server.start() if start else server

    def neo4j(self, line, streams_conf=None, start=True, jvm_options=(), **options):
        jvm_options = [CHECK_JNI, *QUICK_START, *jvm_options]
        server = Neo4j(line, self._new_folder("neo4j"), streams_conf, jvm_options=jvm_options, **options)
        self.callback(_finish, server, server.stop)
        return server.start() if start else server


def _finish(server, end):
    end()
    crashes = [report.read_text(errors="replace")[:6000] for report in server.crash_reports()]
    assert not crashes, f"the JVM in {server.home} crashed:\n{crashes[0]}"
    complaints = jni_complaints(server.console())
    assert not complaints, f"{len(complaints)} JNI warnings in {server.home}, the first:\n{complaints[0]}"
