from spamfilter.reading import read
from spamfilter.reading.features import FEATURES, features
from tests.reading.mails import html, mail, multipart, part
from tests.support import ROOT


def named(content):
    pairs = zip(FEATURES, features(read(content)), strict=True)
    return {name: value for (name, _), value in pairs if value}


def test_features_keep_their_positions():
    released = (
        "length words capitals digits links currency exclamations questions digit_run non_ascii "
        "disguises hidden_html is_mail html images attachments subject_length subject_capitals "
        "is_reply recipients kilobytes"
    )
    assert " ".join(name for name, _ in FEATURES).startswith(released)


def test_features_of_bare_text():
    assert named("WIN £5 or $20!! Ca\u200bll 0871234 www.a.bc?") == {
        "length": 38,
        "words": 7,
        "capitals": 26,
        "digits": 26,
        "links": 1,
        "currency": 2,
        "exclamations": 2,
        "questions": 1,
        "digit_run": 7,
        "non_ascii": 2,
        "disguises": 1,
    }


def test_features_of_mail():
    body = multipart(
        part("<img src=//a.example/i><p hidden>x</p>", "text/html"),
        part("x" * 2000, "application/zip; name=a.zip"),
    )
    assert named(b"Subject: RE: hi\nTo: a@b, c@d\nCc: e@f\n" + body) == {
        "links": 1,
        "hidden_html": 1,
        "is_mail": 1,
        "html": 1,
        "images": 1,
        "attachments": 1,
        "subject_length": 6,
        "subject_capitals": 50,
        "is_reply": 1,
        "recipients": 3,
        "kilobytes": 2,
    }


def test_headers_added_in_delivery_change_nothing():
    added = "X-Spam-Flag: YES\nDelivered-To: a@b\nX-Spam-Report: frее s p a m\n".encode()
    assert named(added + html("Hello")) == named(html("Hello"))


def test_features_are_capped():
    assert named(mail(b"x" * 66_000_000, "image/png"))["kilobytes"] == 65_535


def test_the_manual_lists_every_feature():
    rows = "".join(f"| `{name}` | {meaning} |\n" for name, meaning in FEATURES)
    assert f"---|\n{rows}\n" in (ROOT / "docs/reading.md").read_text()
