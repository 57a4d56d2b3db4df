import pytest

from spamfilter import AccessError, Settings, SettingsError
from spamfilter.web.access import Guard
from spamfilter.web.api import ENDPOINTS
from spamfilter.web.server import address
from tests.support import Server, free_port
from tests.web.calls import AS_MAIL, call

TEXT = {"text": "hello", "label": "ham"}


@pytest.fixture(scope="module")
def keyless(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("keyless") / "model.db", workers=1) as server:
        yield server


@pytest.fixture(scope="module")
def keyed(tmp_path_factory):
    store = tmp_path_factory.mktemp("keyed") / "model.db"
    with Server(store, workers=1, api_key="a", train_keys="t1,t2", classify_keys="c") as server:
        yield server


def bearer(key):
    return {"Authorization": f"Bearer {key}"}


@pytest.mark.parametrize(
    "headers",
    [
        {"X-Forwarded-For": "127.0.0.1"},
        {"Forwarded": "for=192.0.2.1"},
        {"Via": "1.1 proxy"},
        {"Host": "example.org"},
        {"Host": "127.0.0.1.example.org"},
        {"Origin": "https://example.org"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "cross-site"},
    ],
    ids=str,
)
def test_without_a_key_only_this_machine_is_served(keyless, headers):
    for request in ("/v1/train", TEXT), ("/v1/stats", None), ("/metrics", None):
        assert "SPAMFILTER_API_KEY" in call(keyless, *request, headers).problem(403)
    assert call(keyless, "/v1/stats").json["ham"] == 0


@pytest.mark.parametrize("host", ["localhost:8025", "LOCALHOST", "127.0.0.1", "[::1]:8025"])
def test_the_console_of_this_machine_is_served(keyless, host):
    headers = {"Host": host, "Origin": f"http://{host}", "Sec-Fetch-Site": "same-origin"}
    assert call(keyless, "/v1/stats", None, headers).status == 200


def test_a_remote_peer_is_refused_on_any_wsgi_server():
    with pytest.raises(AccessError, match="remote"):
        Guard(Settings()).admit("classify", {"host": "localhost"}, "192.0.2.1")


@pytest.mark.parametrize("bind", ["0.0.0.0:8025", ":8025", "[::]:8025", "example.org:80"])
def test_without_a_key_it_listens_nowhere_else(bind):
    with pytest.raises(SettingsError, match="SPAMFILTER_API_KEY"):
        address(Settings(bind=bind))


def test_without_a_key_a_platforms_port_stays_on_loopback(monkeypatch):
    monkeypatch.setenv("PORT", port := str(free_port()))
    assert address(Settings()) == f"127.0.0.1:{port}"


@pytest.mark.parametrize(
    "headers", [{}, bearer(""), bearer("t"), bearer("é"), {"Authorization": "a"}]
)
def test_with_keys_every_call_needs_one(keyed, headers):
    for method, path in [*ENDPOINTS, ("GET", "/metrics")]:
        answer = call(keyed, path, None, headers, method)
        assert answer.status == (200 if path in ("/healthz", "/readyz") else 401)
    assert answer.headers["WWW-Authenticate"] == "Bearer"
    assert call(keyed, "/v1/lessons", None, headers, "HEAD").status == 401


def test_a_classify_key_changes_nothing(keyed):
    allowed = {
        (method, path)
        for method, path in ENDPOINTS
        if path.startswith("/v1") and call(keyed, path, None, bearer("c"), method).status != 403
    }
    assert allowed == {
        ("POST", "/v1/classify"),
        ("POST", "/v1/classify/batch"),
        ("GET", "/v1/stats"),
        ("GET", "/v1/tree"),
    }


@pytest.mark.parametrize("key", ["a", "t1", "t2"])
def test_a_train_key_works_through_a_proxy(keyed, key):
    headers = bearer(key) | {"Host": "example.org", "X-Forwarded-For": "192.0.2.1"}
    assert call(keyed, "/v1/train", TEXT, headers).status == 200


def test_a_client_that_is_still_sending_gets_its_refusal(keyed):
    assert "Bearer" in call(keyed, "/v1/classify", bytes(20 * 2**20), AS_MAIL).problem(401)
