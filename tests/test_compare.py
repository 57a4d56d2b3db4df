import json
import random
import re
from xml.etree import ElementTree

import numpy as np
import pytest
from click.testing import CliRunner
from nltk.tokenize import TweetTokenizer
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.naive_bayes import MultinomialNB

from spamfilter import Example, InputError, Settings, SpamFilter
from spamfilter.cli import main
from spamfilter.evaluation.charts import Axis, roc_chart
from spamfilter.evaluation.comparison import Comparison
from spamfilter.evaluation.contenders import MAX_TEXT, Contender, Textbook, contenders
from spamfilter.reading import read
from spamfilter_corpora.starter import starter_examples
from spamfilter_corpora.tables import TABLES

MODELS = ["default", "textbook", "Gaussian", "ID3", "C4.5", "CART"]
STARTER = random.Random(0).sample(starter_examples(), 160)
SEPARABLE = [Example(f"WIN $ {n}00 NOW!!! http://prize.example", "spam") for n in range(20)] + [
    Example(f"see you at the station, platform {n}", "ham") for n in range(30)
]


def spamfilter(*arguments):
    return CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)


def write(path, examples):
    path.write_text("\n".join(json.dumps({"text": t, "label": label}) for t, label in examples))
    return path


def answers(contender, training, messages):
    taught = [contender.prepare(message) for message, _ in training]
    asked = [contender.prepare(message) for message in messages]
    contender.learn(taught, [label for _, label in training])
    return contender.judge(asked)


class Spy(Contender):
    """Calls a message spam if it has an exclamation mark, and records what it is shown."""

    def __init__(self):
        self.learned, self.judged = [], []

    def learn(self, messages, labels):
        self.learned.append(dict(zip(messages, labels, strict=True)))

    def judge(self, messages):
        self.judged.append(messages)
        return [(float("!" in message), "!" in message) for message in messages]


def test_models_meet_the_same_folds_and_never_a_copy_of_what_they_learned():
    copies = [Example(f"{text}\r\n", label) for text, label in SEPARABLE]
    comparison, first, second = Comparison(SEPARABLE + copies, 5), Spy(), Spy()
    comparison.run("first", first)
    comparison.run("second", second)
    assert comparison.duplicates == 50
    assert (first.learned, first.judged) == (second.learned, second.judged)
    assert len({read(m).id for fold in first.judged for m in fold}) == 50
    for learned, judged in zip(first.learned, first.judged, strict=True):
        assert not {read(m).id for m in learned} & {read(m).id for m in judged}
        assert (len(learned), sum("WIN" in message for message in judged)) == (40, 4)


def test_the_figures_and_the_curve_of_a_known_confusion():
    kinds = {("!", "spam"): 6, ("", "spam"): 2, ("!", "ham"): 3, ("", "ham"): 9}
    examples = [
        Example(f"{label} {n}{mark}", label)
        for (mark, label), count in kinds.items()
        for n in range(count)
    ]
    comparison = Comparison(examples, 2)
    comparison.run("spy", Spy())
    expected = {
        "accuracy": 15 / 20,
        "precision": 6 / 9,
        "recall": 6 / 8,
        "f_measure": 12 / 17,
        "roc_error_percent": 25,
        "ham_called_spam_percent": 25,
    }
    figures = comparison.results["spy"].figures
    assert {name: figures[name] for name in expected} == pytest.approx(expected)
    chart = roc_chart(comparison)
    assert chart.dots["spy"] == ([25], [25])
    assert np.interp([12.5, 62.5], *chart.lines["spy"]) == pytest.approx([62.5, 12.5])


def test_the_smallest_sample_of_a_learning_curve_has_the_rare_label():
    examples = SEPARABLE[:2] + [Example(f"hello {n}", "ham") for n in range(400)]
    comparison, spy = Comparison(examples, 2), Spy()
    comparison.run("spy", spy, learning_curve=True)
    assert comparison.results["spy"].learning_curve == {201: 0, 50: 0, 12: 0}
    assert all(set(learned.values()) == {"spam", "ham"} for learned in spy.learned)


def test_an_axis_spans_whole_powers_of_ten_and_puts_zero_at_its_start():
    axis = Axis.over("", 0.03, 70)
    assert [label for label, _ in axis.ticks()] == ["0.01", "0.1", "1", "10", "100"]
    assert axis.shares([0, 1, 100]) == pytest.approx([0, 0.5, 1])


@pytest.mark.parametrize("name", ["default", "Gaussian"])
def test_the_filters_models_answer_as_the_filter_does(name):
    training, messages = STARTER[:120], [message for message, _ in STARTER[120:]]
    with SpamFilter.scratch() as filter:
        filter.train_batch(training)
        verdicts = filter.classify_batch(messages, model=name.lower())
    expected = [(verdict.score, verdict.label == "spam") for verdict in verdicts]
    assert answers(contenders(Settings())[name], training, messages) == expected


def test_the_textbook_model_agrees_with_scikit_learn():
    messages = ["WIN win win at the station", "see you, see you!", "unheard-of"]
    words = CountVectorizer(analyzer=TweetTokenizer(preserve_case=False).tokenize)
    texts, labels = zip(*SEPARABLE, strict=True)
    bayes = MultinomialNB(alpha=1).fit(words.fit_transform(texts), labels)
    ham, spam = bayes.predict_joint_log_proba(words.transform(messages)).T
    scores = [score for score, _ in answers(Textbook(), SEPARABLE, messages)]
    assert scores == pytest.approx(spam - ham)


@pytest.mark.parametrize("piece", ["a.", "http://a(", "1 ", "&#xD800;", "http://a.b/.,!?"])
def test_the_textbook_model_reads_a_bounded_part_of_any_text(piece):
    _, frequencies = Textbook().prepare(piece * 100_000)
    assert frequencies.sum() <= MAX_TEXT


def test_id3_branches_on_categories():
    id3 = contenders(Settings())["ID3"]
    answers(id3, SEPARABLE, ["hello"])
    assert all(column.values for column in id3.learner.model.columns)


def test_the_command_prints_json_and_writes_a_report_that_stands_alone(tmp_path, monkeypatch):
    corpus = write(tmp_path / "<script>.jsonl", SEPARABLE + SEPARABLE[:3])
    html, store = tmp_path / "report.html", tmp_path / "store.db"
    monkeypatch.setenv("SPAMFILTER_STORE", str(store))
    done = spamfilter("compare", corpus, "--json", "--html", html)
    result = json.loads(done.stdout)
    assert [result[key] for key in ("spam", "ham", "duplicates", "folds")] == [20, 30, 3, 5]
    assert list(result["models"]) == MODELS
    for figures in result["models"].values():
        assert figures["roc_error_percent"] < 50
        assert min(figures["learned_per_second"], figures["judged_per_second"]) > 0
    page = html.read_text(encoding="utf-8")
    assert "&lt;script&gt;" in page
    assert not re.search(r"<script|src=|href=|url\(|\bnan\b|\binf\b", page)
    pictures = [ElementTree.fromstring(svg) for svg in re.findall(r"(?s)<svg.*?</svg>", page)]
    roc, learning, tree = (svg for svg in pictures if svg.get("role") == "img")
    assert len(roc.findall("g/polyline")) == len(learning.findall("g/polyline")) == len(MODELS)
    assert "spam (20 of 20)" in "".join(tree.itertext())
    assert not store.exists()


def test_the_least_corpus_gives_a_table_and_a_bad_row_is_named(tmp_path):
    corpus = write(tmp_path / "few.jsonl", [*SEPARABLE[18:22], ("", "ham")])
    done = spamfilter("compare", corpus, "--folds", 2, "--html", tmp_path / "report.html")
    assert [line.split()[0] for line in done.stdout.splitlines()[3:]] == MODELS
    assert done.exit_code == 1
    assert "few.jsonl:5" in done.stderr


def test_too_few_of_a_label_are_refused():
    with pytest.raises(InputError, match="3 spam and 30 ham"):
        Comparison(SEPARABLE[17:], 5)


def test_the_report_never_overwrites_the_corpus(tmp_path):
    corpus = write(tmp_path / "corpus.jsonl", SEPARABLE)
    before = corpus.read_bytes()
    assert "overwrite" in spamfilter("compare", corpus, "--html", corpus).stderr
    assert corpus.read_bytes() == before


def test_a_report_that_cannot_be_written_is_refused_before_the_run(tmp_path):
    corpus = write(tmp_path / "corpus.jsonl", SEPARABLE)
    done = spamfilter("compare", corpus, "--html", tmp_path / "none/report.html")
    assert "folder does not exist" in done.stderr
    assert not done.stdout


@pytest.mark.parametrize("command", ["compare", "evaluate"])
def test_only_advice_and_flags_that_apply_are_given(command):
    problem = spamfilter(command, TABLES["weather"]).stderr
    assert "table evaluate" in problem
    assert "--spam " not in problem
    assert "--store" not in spamfilter(command, "--help").stdout
