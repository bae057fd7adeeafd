"""Monitoring: what JMX and the HTTP mount serve, and to whom. test_install.py has the checks that need a log-in."""

import re
import time
from contextlib import contextmanager

import pytest

from support import create_topic, produce, unique_name, wait_until
from web import fetch, firefox

SAMPLE = re.compile(r'(weir_\w+)\{(?:\w+="(?:[^"\\\n]|\\.)*",?)+\} -?\d+')


@contextmanager
def sink(neo4j, kafka, template=None):
    """Of change events, if there is no template."""
    topic = create_topic(kafka, unique_name())
    settings = (
        {f"streams.sink.topic.cypher.{topic}": template} if template else {"streams.sink.topic.cdc.sourceId": topic}
    )
    settings["streams.sink.enabled"] = "true"
    neo4j.run("CALL streams.configuration.set($settings, {save: false})", settings=settings)
    try:
        yield topic
    finally:
        neo4j.run("CALL streams.configuration.remove($keys, {save: false})", keys=list(settings))


def test_metrics_count_what_a_sink_applies(neo4j, kafka):
    with sink(neo4j, kafka, "RETURN event") as topic:
        produce(kafka, topic, [{"n": n} for n in range(3)])
        labels = f'kind="sink",name="{topic}"'
        wanted = {
            f"weir_flow_records_total{{{labels}}} 3",
            f'weir_flow_state{{{labels},state="RUNNING"}} 1',
            f'weir_sink_partition_lag{{{labels},topic="{topic}",partition="0"}} 0',
        }
        wait_until(lambda: wanted <= set(fetch(f"{neo4j.http}/streams/metrics").text.splitlines()))
        reply = fetch(f"{neo4j.http}/streams/metrics")
    assert reply.headers.get_content_type() == "text/plain"
    family = None
    for line in reply.text.splitlines():
        if line.startswith("#"):
            family = line.split()[2]
        else:
            assert SAMPLE.fullmatch(line)[1] == family


def gauges(neo4j, flow):
    rows = neo4j.run("CALL dbms.queryJmx($name)", name=f"kafka.connect:type=plugins,connector={flow},task=0")
    return {name: gauge["value"] for row in rows for name, gauge in row["attributes"].items()}


def test_jmx_gauges_follow_each_flow(neo4j, kafka):
    meta = {"timestamp": 1_600_000_000_999, "txId": 77, "txEventId": 0, "txEventsCount": 1, "operation": "deleted"}
    event = {"meta": meta, "payload": {"id": "1", "type": "node", "before": {"labels": [], "properties": {}}}}
    with sink(neo4j, kafka) as topic:
        before = wait_until(lambda: gauges(neo4j, topic))
        assert (before["last_cdc_tx_id"], before["last_cdc_tx_commit_age"]) == (0, -1)
        produce(kafka, topic, [event])
        wait_until(lambda: gauges(neo4j, topic)["last_cdc_tx_id"] == 77)
        after = gauges(neo4j, topic)
        assert (after["records"], after["last_cdc_tx_commit_timestamp"]) == (1, 1_600_000_000)
        assert 0 < after["last_cdc_tx_commit_age"] <= time.time() - 1_600_000_000 + 1
    wait_until(lambda: not gauges(neo4j, topic))
    newest = gauges(neo4j, "source")["last_db_tx_id"]
    neo4j.run("CREATE (:Gauged)")
    neo4j.run("MATCH (n:Gauged) DELETE n")
    wait_until(lambda: (now := gauges(neo4j, "source"))["last_cdc_tx_id"] == now["last_db_tx_id"] > newest)


def test_status_has_the_rows_of_the_procedure(neo4j):
    rows = fetch(f"{neo4j.http}/streams/status/").json()
    expected = neo4j.run("CALL streams.status()")
    assert [row["name"] for row in rows] == [row["name"] for row in expected]
    assert rows[0].keys() == expected[0].keys() | {"since"}


@pytest.mark.parametrize(
    ("path", "method", "headers", "body", "status"),
    [
        ("nothing", "GET", {}, None, 404),
        ("status/more", "GET", {}, None, 404),
        ("status", "POST", {}, {}, 405),
        ("connectors", "POST", {"Content-Type": "text/plain"}, b"{}", 415),
        ("connectors", "POST", {"Content-Type": "Application/JSON ; charset=utf-8"}, b"{", 400),
        pytest.param("connectors", "POST", {}, "x" * 2**20, 413, id="large"),
        ("status", "GET", {"Origin": "http://elsewhere.example"}, None, 403),
        ("status", "GET", {"Origin": "null"}, None, 403),
        ("status", "POST", {"Origin": "http://127.0.0.1"}, b"a=b", 403),
        ("metrics", "GET", {"Sec-Fetch-Site": "same-site"}, None, 403),
    ],
)
def test_refusals(neo4j, path, method, headers, body, status):
    reply = fetch(f"{neo4j.http}/streams/{path}", method, body, headers)
    assert (reply.status, reply.json()["error_code"]) == (status, status)


def test_own_pages_and_links_are_served(neo4j):
    assert fetch(f"{neo4j.http}/streams/status", headers={"Origin": neo4j.http}).status == 200
    behind_a_proxy = {"Origin": "https://proxy.example", "Sec-Fetch-Site": "same-origin"}
    assert fetch(f"{neo4j.http}/streams/status", headers=behind_a_proxy).status == 200
    assert "<title>Weir</title>" in fetch(f"{neo4j.http}/streams/", headers={"Sec-Fetch-Site": "cross-site"}).text


def test_the_page_follows_a_sink_and_shows_its_error_as_text(neo4j, kafka, line, tmp_path):
    if line != "5":
        pytest.skip("the page is the same on every line")
    with firefox(tmp_path) as page:
        with sink(neo4j, kafka, "RETURN datetime({year: 2020, timezone: event.zone})") as topic:
            card = (
                f"[...document.querySelectorAll('section')].find(s => s.querySelector('h2').textContent == '{topic}')"
            )
            page.open(f"{neo4j.http}/streams")
            wait_until(lambda: page.evaluate(f"{card}?.querySelector('.state').textContent") == "RUNNING")
            produce(kafka, topic, [{"zone": "UTC"}] * 50)
            wait_until(lambda: page.evaluate(f"{card}.querySelector('.totals').textContent") == "50 records, 0 errors")
            assert page.evaluate(f"{card}.querySelector('.rate polyline').getBBox().y") < 50

            produce(kafka, topic, [{"zone": "<img>"}])
            wait_until(lambda: page.evaluate(f"{card}.querySelector('.state').textContent") == "FAILED")
            assert "<img>" in page.evaluate(f"{card}.querySelector('li').textContent")
            assert page.evaluate("document.images.length") == 0
        wait_until(lambda: page.evaluate(f"{card} === undefined"))
        fetched = page.evaluate("performance.getEntriesByType('resource').map(entry => entry.name)")
        assert set(fetched) == {f"{neo4j.http}/streams/status"}
