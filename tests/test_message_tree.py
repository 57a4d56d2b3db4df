import json
from xml.etree import ElementTree

import pytest

from spamfilter import Client, NotReadyError, SpamFilter
from tests.support import run


def lessons(numbers):
    """Only the exclamation marks tell spam from ham."""
    endings = {"spam": "!!!", "ham": "..."}
    return [(f"note {n}{end}", label) for n in numbers for label, end in endings.items()]


@pytest.fixture
def store(tmp_path):
    return tmp_path / "store.db"


@pytest.fixture
def filter(store):
    with SpamFilter(store) as filter:
        yield filter


def test_it_is_unsure_until_both_labels_are_taught(filter):
    for _ in range(2):
        assert filter.classify("hello", model="tree", explain=True).label == "unsure"
        with pytest.raises(NotReadyError, match="both spam and ham"):
            filter.tree()
        filter.train("buy now!!!", "spam")


def test_its_reasons_are_the_path_in_plain_words(filter):
    filter.train_batch(lessons(range(100)))
    spam, ham = filter.classify_batch(["what!!!!!", "well"], model="tree", explain=True)
    assert (spam.label, ham.label) == ("spam", "ham")
    assert [(r.text, r.spam, r.ham) for r in spam.reasons + ham.reasons] == [
        ("exclamation marks: 5, which is more than 1", 100, 0),
        ("exclamation marks: 0, which is at most 1", 0, 100),
    ]
    assert spam.reasons[0].weight == pytest.approx(spam.score)


def test_it_is_saved_in_the_store(filter, store):
    filter.train_batch(lessons(range(10)))
    fitted = filter.tree()
    with SpamFilter(store) as other:
        assert other.tree() == fitted


def test_it_is_refitted_as_lessons_grow_and_go(filter):
    filter.train_batch(lessons(range(50)))
    first = filter.tree()
    filter.train_batch(lessons([50]))
    assert filter.tree() == first
    assert filter.fit_tree().lessons == 102
    assert filter.classify("send $$$ 77", model="tree").label == "ham"
    filter.train_batch([(f"send $$$ {n}", "spam") for n in range(100)], source="late")
    assert filter.classify("send $$$ 77", model="tree").label == "spam"
    filter.forget_all(source="late")
    assert filter.classify("send $$$ 77", model="tree").label == "ham"


def test_the_command_prints_and_draws_it(filter, store, tmp_path):
    assert "both spam and ham" in run("tree", "--store", store, check=False).stderr
    filter.train_batch(lessons(range(20)))
    printed = run("tree", "--store", store, "--svg", tmp_path / "tree.svg").stdout
    assert "exclamations > 1: spam (20 of 20)" in printed
    assert "spam (20 of 20)" in "".join(
        ElementTree.parse(tmp_path / "tree.svg").getroot().itertext()
    )
    filter.train_batch(lessons([20]))
    assert "spam (21 of 21)" in run("tree", "--store", store, "--fit").stdout


def test_the_commands_work_through_a_server(server):
    with Client(server.url) as client:
        client.train_batch(lessons(range(100)))
    env = {"SPAMFILTER_URL": server.url}
    assert "IF exclamations > 1 THEN spam" in run("tree", "--fit", "--rules", env=env).stdout
    judged = run("classify", "--text", "what!!!", "--model", "tree", "--json", env=env)
    assert json.loads(judged.stdout)["label"] == "spam"
