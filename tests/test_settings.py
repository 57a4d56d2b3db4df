from pathlib import Path

import pytest

from spamfilter import Settings, SettingsError, load_settings


@pytest.fixture
def load(tmp_path, monkeypatch):
    """Load settings from a file's text, some variables and some flags."""

    def load(toml="", env=None, **flags):
        (tmp_path / "config.toml").write_text(toml)
        for name, value in (env or {}).items():
            monkeypatch.setenv(name, value)
        return load_settings(tmp_path / "config.toml", **flags)

    return load


def test_a_flag_beats_a_variable_which_beats_the_file(load):
    env = {"SPAMFILTER_WORKERS": "2", "SPAMFILTER_ALPHA": "2", "SPAMFILTER_TIMEOUT": ""}
    settings = load("\ufeffalpha = 1\nworkers = 1\ntimeout = 1", env, alpha=3, workers=None)
    assert (settings.timeout, settings.workers, settings.alpha) == (1, 2, 3)


def test_redis_url_serves_when_no_store_is_named(load):
    assert load(env={"REDIS_URL": "redis://cache"}).store == "redis://cache"
    assert load('store = "~/model.db"').store == str(Path.home() / "model.db")


def test_a_store_overrules_a_server_that_was_named_less_directly(load):
    assert load('url = "http://a"', {"SPAMFILTER_STORE": "model.db"}).url is None
    assert load(env={"SPAMFILTER_URL": "http://b"}).url == "http://b"
    assert load(store=Path("other.db")).url is None


def test_a_list_is_split_at_commas_and_spaces(load):
    assert load(env={"SPAMFILTER_TRAIN_KEYS": "a, b c"}).train_keys == ("a", "b", "c")


def test_variables_of_plugins_and_kubernetes_are_left_alone(load):
    names = ["PLUGIN_COLOUR", "SERVICE_HOST", "PORT", "PORT_8025_TCP", "REDIS_SERVICE_PORT"]
    assert load(env={f"SPAMFILTER_{name}": "tcp://host:1" for name in names}) == Settings()


@pytest.mark.parametrize(
    ("toml", "env", "words"),
    [
        ("alhpa = 1", {}, "alhpa in .*did you mean alpha"),
        ("", {"SPAMFILTER_APIKEY": "s3cret"}, "SPAMFILTER_APIKEY; did you mean api_key"),
        ("", {"SPAMFILTER_PORT": "80"}, "SPAMFILTER_PORT"),
        ("", {"SPAMFILTER_API_KEY": "s3cret key"}, "api_key"),
        ("", {"SPAMFILTER_ALPHA": "nan"}, "alpha"),
        ("store = 5", {}, "store"),
        ("ham_threshold = 0.99\nspam_threshold = 0.5", {}, "below spam_threshold"),
        ("api_key = s3cret", {}, "config.toml.*line 1"),
    ],
)
def test_a_bad_setting_is_named_and_no_secret_is(load, toml, env, words):
    with pytest.raises(SettingsError, match=words) as refusal:
        load(toml, env)
    assert "s3cret" not in str(refusal.value)


def test_settings_do_not_print_their_secrets():
    assert "s3cret" not in repr(Settings(api_key="s3cret"))
