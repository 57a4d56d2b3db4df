"""The Telegram bot, and the example for other bots. The texts are model-written."""

import random
import re
import sys
from contextlib import contextmanager

import pytest
from click.testing import CliRunner

from spamfilter import Settings, connect
from spamfilter.cli import main
from tests.plugins.bot_api import ADMIN, GROUP, MEMBER, TOKEN, BotApi, chat
from tests.plugins.delivery import WORDS, variables
from tests.support import ROOT, SPAMFILTER, Daemon, Server, free_port, run, wait_for

SPAM, HAM = WORDS["spam"], WORDS["ham"]
LINK = "https://casino.example/" + SPAM.replace(" ", "/")
REPORT = "This looks like spam. Admins: reply /spam or /ham."
BY_ADMIN = {"from": ADMIN}
ELSEWHERE = {"origin": {"type": "hidden_user", "date": 1, "sender_user_name": "Someone"}}


def taught_store(folder):
    store, choose = str(folder / "model.db"), random.Random(1).choices
    with connect(Settings(store=store), create=True) as model:
        for label in [*WORDS] * 100:
            model.train(" ".join(choose(WORDS[label].split(), k=12)), label)
    return store


class Group:
    def __init__(self, api, bot, store):
        self.api, self.bot, self.store = api, bot, store

    def say(self, kind="message", **fields):
        """What the bot does about a message, which is then `last`."""
        self.api.calls.clear()
        self.last = self.api.message(**fields)
        self.api.push(kind, self.last)
        wait_for(lambda: self.api.confirmed > self.last["message_id"])
        return [what for what, _ in self.api.calls]

    def lessons(self):
        with connect(Settings(store=self.store)) as model:
            lessons = model.lessons(limit=1000)
        return [(one.label, one.source) for one in lessons if one.source.startswith("telegram")]


@contextmanager
def served(store, *flags, failures=()):
    env = variables(store=store, telegram_token=TOKEN, allow_senders="@pal", block_senders="13")
    with BotApi() as api:
        api.failures.update(failures)
        command = [SPAMFILTER, "telegram", "--api-url", api.url, "--chat", GROUP, *flags]
        with Daemon(command, None, env) as bot:
            wait_for(lambda: "serves" in bot.log)
            yield Group(api, bot, store)
            assert not re.search("very-secret|casino|Traceback", bot.log)


@pytest.fixture(scope="module")
def group(tmp_path_factory):
    with served(taught_store(tmp_path_factory.mktemp("chat"))) as running:
        yield running


@pytest.mark.parametrize(
    "fields",
    [
        {"text": SPAM},
        {"text": f"/ham {SPAM}"},
        {"kind": "edited_message", "text": SPAM, "edit_date": 2},
        {"caption": SPAM},
        {"text": "🙂", "entities": [{"type": "text_link", "offset": 0, "length": 2, "url": LINK}]},
        {"text": "🙂", "external_reply": ELSEWHERE, "quote": {"text": SPAM, "position": 0}},
        {"text": "🙂", "reply_markup": {"inline_keyboard": [[{"text": SPAM, "url": LINK}]]}},
        {"text": SPAM, "sender_chat": {"id": -7, "type": "channel"}, **BY_ADMIN},
        {"text": HAM, "from": MEMBER | {"id": 13}},
    ],
)
def test_spam_is_reported(group, fields):
    group.say(**fields)
    assert group.api.calls == [(REPORT, group.last["message_id"])]


@pytest.mark.parametrize(
    "fields",
    [
        {"text": HAM},
        {"new_chat_title": "No text"},
        {"text": "🙂", "quote": {"text": SPAM, "position": 0}},
        {"text": SPAM, **BY_ADMIN},
        {"text": SPAM, "sender_chat": chat(GROUP)},
        {"text": SPAM, "sender_chat": {"id": -7, "type": "channel"}, "is_automatic_forward": True},
        {"text": SPAM, "from": MEMBER | {"username": "Pal"}},
        {"text": SPAM, "chat": chat(-666)},
    ],
)
def test_the_rest_is_left_alone(group, fields):
    assert group.say(**fields) == []


def test_only_admins_of_our_groups_teach(group):
    reply = {"reply_to_message": group.api.message(text="Quinces for sale")}
    group.say(text="/spam", **reply)
    group.say(text="/spam", sender_chat=chat(-7), **reply)
    group.say(text="/spam", chat=chat(-666), **reply, **BY_ADMIN)
    group.say(text="/spam@other_bot", **reply, **BY_ADMIN)
    assert "as a reply" in group.say(text="/spam", **BY_ADMIN)[0]
    assert group.lessons() == []
    assert "--chat -666" in group.bot.log

    assert group.say(text="/spam@Our_Bot", **reply, **BY_ADMIN) == ["Learned as spam."]
    assert group.lessons() == [("spam", "telegram:1")]
    assert group.say(text="Quinces for sale") == [REPORT]
    group.say(text="/ham", reply_to_message=group.api.sent[-1], sender_chat=chat(GROUP))
    assert group.lessons() == [("ham", f"telegram:{GROUP}")]
    assert group.say(text="Quinces for sale") == []


def test_a_rate_limit_is_waited_out(group):
    limit = {"error_code": 429, "description": "Too Many", "parameters": {"retry_after": 1}}
    group.api.failures["sendMessage"] = limit
    assert group.say(text=SPAM) == [REPORT]


def test_polling_outlasts_an_error_and_hides_the_token(group):
    group.api.failures["getUpdates"] = {"error_code": 500, "description": f"at /bot{TOKEN}"}
    wait_for(lambda: "cannot get messages" in group.bot.log)
    assert group.say(text=SPAM) == [REPORT]


def test_a_group_that_becomes_a_supergroup(group):
    group.say(migrate_to_chat_id=-200)
    assert group.say(text=SPAM, chat=chat(-200)) == [REPORT]
    moved = {"error_code": 400, "description": "Moved", "parameters": {"migrate_to_chat_id": -300}}
    with served(group.store, failures={"getChatAdministrators": moved}) as restarted:
        assert restarted.say(text=SPAM, chat=chat(-300)) == [REPORT]


def test_deleting_and_a_filter_that_is_down(tmp_path):
    store = taught_store(tmp_path)
    with (
        Server(store, workers=1) as server,
        served(store, "--delete", "--url", server.url) as group,
    ):
        assert group.say(text=SPAM) == ["delete"]
        assert group.say(text=HAM) == []
        reply = {"text": "/spam", "reply_to_message": group.last, **BY_ADMIN}
        group.say(**reply)
        assert group.api.calls[0] == ("delete", reply["reply_to_message"]["message_id"])
        group.api.failures["deleteMessage"] = {"error_code": 400, "description": "No rights"}
        assert group.say(text=SPAM) == [REPORT]
        server.kill()
        assert group.say(text=SPAM) == []
        assert "could not learn" in group.say(**reply)[0]


@pytest.mark.parametrize(
    ("token", "up", "line"),
    [
        ("", True, "SPAMFILTER_TELEGRAM_TOKEN"),
        ("99:also-secret", True, "does not accept"),
        (TOKEN, False, "cannot reach"),
    ],
)
def test_a_start_that_fails_says_why_in_one_line(group, token, up, line):
    url = group.api.url if up else f"http://127.0.0.1:{free_port()}"
    env = variables(store=group.store, telegram_token=token)
    [error] = run("telegram", "--api-url", url, env=env, check=False).stderr.splitlines()
    assert line in error
    assert "secret" not in error


def test_without_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "telegram", None)
    done = CliRunner().invoke(main, ["telegram", "--api-url", "http://127.0.0.1:1"])
    assert 'pip install ".[telegram]"' in done.output


def test_the_example_for_other_bots(tmp_path, monkeypatch):
    page = (ROOT / "docs/integrations/chat-bots.md").read_text()
    [code] = re.findall(r"```python\n(.*?)```", page, re.DOTALL)
    assert len([line for line in code.splitlines() if line]) <= 10
    with Server(taught_store(tmp_path), workers=1) as server:
        monkeypatch.setenv("SPAMFILTER_URL", server.url)
        exec(code, bot := {})
        assert [bot["is_spam"](text) for text in (SPAM, HAM)] == [True, False]
        bot["on_admin_reply"](HAM, "spam", "ann")
        assert bot["is_spam"](HAM)
    assert not bot["is_spam"](SPAM)
