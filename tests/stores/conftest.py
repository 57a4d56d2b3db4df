from contextlib import ExitStack

import pytest

from spamfilter import SpamFilter
from tests.support import RedisServer


@pytest.fixture(params=["sqlite", "redis"])
def location(request, tmp_path):
    """Where a new store may be made, of each kind."""
    if request.param == "sqlite":
        return str(tmp_path / "store" / "model.db")
    return request.getfixturevalue("redis_server").url


@pytest.fixture
def opened():
    """`SpamFilter`, closed at the end of the test."""
    with ExitStack() as stack:
        yield lambda *store, **settings: stack.enter_context(SpamFilter(*store, **settings))


@pytest.fixture(scope="module")
def shared_redis(tmp_path_factory):
    with RedisServer(tmp_path_factory.mktemp("redis")) as server:
        yield server
