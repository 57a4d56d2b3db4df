"""The README's examples run, and the manual agrees with the product."""

import json
import re
import subprocess
import sys
from pathlib import Path

import pytest

from spamfilter import Settings
from spamfilter_corpora.starter import starter_examples
from tests.filter.mails import mail
from tests.support import ROOT, SPAMFILTER, Server, environment, need

PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").rglob("*.md"))]


def blocks(language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / "README.md").read_text(), re.DOTALL)


@pytest.fixture
def example(tmp_path):
    """Runs a piece of the README against a server like that of `make run`."""
    with Server(tmp_path / "model.db", "--starter") as server:
        path = f"{Path(SPAMFILTER).parent}:{environment()['PATH']}"
        env = environment({"SPAMFILTER_STORE": server.store, "PATH": path})

        def run(program, text):
            command = [*program, text.replace("http://127.0.0.1:8025", server.url)]
            return subprocess.check_output(command, cwd=tmp_path, env=env, text=True)

        yield run


def test_the_request_gets_the_reply_that_is_shown(example):
    need("curl", "curl")
    reply, shown = (
        json.loads(example(["sh", "-ec"], blocks("sh")[1])),
        json.loads(blocks("json")[0]),
    )
    assert list(reply) == list(shown)
    assert reply["label"] == shown["label"]
    assert reply["score"] == pytest.approx(shown["score"], abs=0.1)


def test_the_commands_run(example, tmp_path):
    for folder, text in ("Maildir", "See you at noon"), ("Maildir/.Junk", "Buy pills"):
        for part in "cur", "new", "tmp":
            (tmp_path / folder / part).mkdir(parents=True)
        (tmp_path / folder / "cur/1").write_bytes(mail(text, text))
    lines = example(["sh", "-ec"], blocks("sh")[2]).splitlines()
    assert lines[0].startswith("2 learned")
    assert lines[1].startswith("ham")
    assert lines[-1] == f"{len(starter_examples())} forgotten"


def test_the_program_runs(example):
    assert example([sys.executable, "-c"], blocks("python")[0]) == "spam\n"


def test_every_setting_is_listed_with_its_default():
    rows = [row for row in (ROOT / "docs/settings.md").read_text().splitlines() if "|" in row]
    for name in Settings.__struct_fields__:
        [cells] = [row.split("|") for row in rows if f"`{name}`" in row.split("|")[1]]
        if type(default := getattr(Settings(), name)) in (int, float):
            assert float(cells[2]) == default


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            slugs = [re.sub(r"[^\w -]", "", text).lower().replace(" ", "-") for text in headings]
            assert anchor in slugs, f"{path}#{anchor}"
