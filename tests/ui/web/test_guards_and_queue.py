"""Who may call, how much they may send, and what happens when they leave."""

import threading
from contextlib import ExitStack
from types import SimpleNamespace

import httpx
import pytest
from ui.web.served import chat, events, serving, wait_for_load

from weebill import InputError
from weebill.ui.web import queue
from weebill.ui.web.guards import LARGEST_BODY
from weebill.ui.web.server import access_for


def test_other_hosts_and_origins_are_refused(client, model):
    port = client.base_url.port
    for headers, status in [
        ({"Host": f"rebound.example:{port}"}, 403),
        ({"Host": "127.0.0.1.example"}, 403),
        ({"Host": "[::1"}, 403),
        ({"Origin": "https://other.example"}, 403),
        ({"Origin": f"http://127.0.0.1:{port + 1}"}, 403),
        ({"Origin": "null"}, 403),
        ({"Sec-Fetch-Site": "cross-site"}, 403),
        ({"Origin": f"http://127.0.0.1:{port}"}, 200),
        ({"Host": f"LOCALHOST:{port}"}, 200),
        ({"Host": f"[::1]:{port}"}, 200),
    ]:
        assert client.post("/v1/chat/completions", json=chat("hi"), headers=headers).status_code == status
    assert len(model.tasks) == 3
    assert client.get("/", headers={"Host": "rebound.example"}).status_code == 403


def test_only_the_page_itself_and_health_need_no_key(model, tmp_path):
    with serving(model, runs=tmp_path, key="sesame", hosts={"proxy.example"}) as client:
        for path in ("/", "/health", "/static/scripts/app.js"):
            reply = client.get(path, headers={"Host": "proxy.example"})
            assert reply.status_code == 200
            assert reply.headers["Content-Security-Policy"].startswith("default-src 'none'")
        for path in ("/api/about", "/api/runs", "/v1/models"):
            assert client.get(path).status_code == 401
            assert client.get(path, headers={"Authorization": b"Bearer \xe9"}).status_code == 401
            assert client.get(path, headers={"Authorization": "bearer sesame"}).status_code == 200
        assert client.get("/static/%2e%2e/app.py").status_code == 404


def test_any_address_but_loopback_needs_a_key():
    for host, key, names in [
        ("0.0.0.0", None, ()),
        ("", None, ()),
        ("::1", None, ["a.example"]),
        ("::1", "", ()),
    ]:
        with pytest.raises(InputError, match="key"):
            access_for(host, key, names)
    assert access_for("0.0.0.0", "sesame").hosts is None
    assert access_for("localhost", "sesame").hosts == set()


def test_the_page_works_through_a_proxy_whatever_that_does_to_the_host(model):
    names = access_for("127.0.0.1", "sesame", ["https://Proxy.example:8443/"]).hosts
    with serving(model, key="sesame", hosts=names) as client:
        client.headers["Authorization"] = "Bearer sesame"
        for host in ("proxy.example:8443", "proxy.example", "127.0.0.1:8000"):
            for origin, status in (("https://proxy.example:8443", 200), ("https://other.example", 403)):
                assert (
                    client.get("/api/about", headers={"Host": host, "Origin": origin}).status_code == status
                )
    for name in ("", "*.example"):
        with pytest.raises(InputError, match="whole name"):
            access_for("127.0.0.1", "sesame", [name])


def test_shutting_down_answers_a_client_whose_episode_is_stuck(client, model, monkeypatch):
    monkeypatch.setattr(queue, "_CLOSING_SECONDS", 0)
    with client.stream("POST", "/v1/chat/completions", json=chat("hold on", stream=True)) as response:
        assert model.holding.acquire(timeout=60)
        client.server.should_exit = True
        assert list(events(response))[-1]["error"]["code"] == "stopped"


def test_an_episode_that_cannot_start_is_an_error_and_frees_its_place(client, monkeypatch):
    monkeypatch.setattr(queue, "threading", SimpleNamespace(Event=threading.Event))
    assert client.post("/v1/episodes", json={"task": "hi"}).status_code == 500
    wait_for_load(client, running=0, waiting=0)


def test_a_large_body_is_refused_whether_or_not_it_says_its_size(client):
    for content in (b" " * (LARGEST_BODY + 1), iter([b" " * LARGEST_BODY, b" "])):
        assert client.post("/v1/episodes", content=content).status_code == 413


def test_a_full_queue_refuses_and_a_client_that_leaves_frees_its_place(model):
    with serving(model, jobs=1, queue=1) as client, ExitStack() as held:

        def begin(text):
            return held.enter_context(
                client.stream("POST", "/v1/chat/completions", json=chat(text, stream=True))
            )

        first, second = begin("hold one"), begin("two")
        refused = client.post("/v1/chat/completions", json=chat("three"))
        assert (refused.status_code, refused.headers["Retry-After"]) == (429, "5")
        second.close()
        wait_for_load(client, running=1, waiting=0)
        with pytest.raises(httpx.ReadTimeout):
            client.post("/v1/chat/completions", json=chat("four"), timeout=httpx.Timeout(60, read=0.2))
        wait_for_load(client, running=1, waiting=0)
        model.release.set()
        assert [each["choices"][0]["delta"].get("content") for each in events(first)][-2] == "one"
        assert model.tasks == ["hold one"]


def test_side_effects_run_for_an_api_caller_only_if_the_operator_allowed_them(client, model):
    client.post("/v1/chat/completions", json=chat("order bolts"))
    assert client.post("/v1/episodes", json={"task": "order bolts"}).json()["steps"][0]["approved"] is False
    with serving(model, approve=lambda action: True) as allowing:
        allowing.post("/v1/chat/completions", json=chat("order nuts"))
    assert model.orders == ["nuts"]


def test_a_typed_address_leads_to_its_view_and_is_no_way_round_the_key(tmp_path):
    with serving(runs=tmp_path, key="sesame") as client:
        client.headers["Accept"] = "text/html"
        for path, view in [("/runs", "runs"), ("/run?name=a%20b", "run?name=a%20b"), ("/a/b/", "a/b")]:
            assert client.get(path).next_request.url == f"{client.base_url}/#/{view}"
        for path in ("/api/runs", "/%61pi/runs", "/v1/models"):
            assert client.get(path).status_code == 401
