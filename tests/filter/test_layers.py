from spamfilter import SpamFilter
from tests.filter.mails import mail


def newsletter(n):
    body = f"Hi all, the notes from meeting {n} are on the wiki. Thanks, and see you next week."
    return mail(f"[garden] notes {n}", body, "club@garden.example", List_Id="<club.garden.example>")


def test_a_few_corrections_overrule_the_shared_model_for_that_user_alone(taught, examples):
    taught.train_batch([(newsletter(n), "ham") for n in range(10)])
    shared = taught.classify(newsletter(99))
    taught.train_batch([(newsletter(n), "spam") for n in (20, 21, 22)], user="u1")
    assert (shared.label, taught.classify(newsletter(99), user="u1").label) == ("ham", "spam")
    assert taught.classify(newsletter(99)) == taught.classify(newsletter(99), user="u2") == shared
    other_ham = [message for message, label in examples[300:] if label == "ham"]
    before, after = (
        sum(verdict.label == "spam" for verdict in taught.classify_batch(other_ham, user=user))
        for user in (None, "u1")
    )
    assert after - before <= len(other_ham) / 100
    assert (taught.stats(user="u1").spam, taught.stats().users) == (3, 1)


def test_a_layer_works_without_a_shared_model(filter):
    for n in range(12):
        filter.train(f"WIN cash prize now, call {n}", "spam", user="u1")
        filter.train(f"see you at lunch at {n}", "ham", user="u1")
    assert filter.classify("WIN cash prize now!", user="u1").label == "spam"
    assert filter.classify("WIN cash prize now!").label == "unsure"


def test_reports_past_the_daily_cap_are_personal():
    filter = SpamFilter(":memory:", daily_reports=2)
    receipts = [filter.train(text, "spam", reporter="u1") for text in "aaabcd"]
    assert [receipt.user for receipt in receipts] == [None] * 4 + ["u1"] * 2
    assert filter.train("e", "spam", reporter="u2").user is None
    assert filter.erase("u1") == 4
    assert [lesson.source for lesson in filter.lessons()] == ["u2"]


def test_a_report_replaces_the_reporters_own_contrary_lesson(filter):
    filter.train("a", "spam", user="u1")
    filter.train("a", "ham", reporter="u1")
    assert filter.classify("a", user="u1").label == "ham"


def test_a_full_model_keeps_the_rarer_class_corrections_and_the_newest(examples):
    filter = SpamFilter(":memory:", max_lessons=100)
    spam = [example for example in examples if example.label == "spam"][:20]
    ham = [example for example in examples if example.label == "ham"]
    filter.train("all fine here", "ham", reporter="u1")
    filter.train_batch(spam + ham)
    stats = filter.stats()
    assert 99 <= stats.spam + stats.ham <= 100
    assert (stats.spam, stats.retired) == (20, 21 + len(ham) - stats.spam - stats.ham)
    assert filter.classify("all fine here").taught
    assert filter.classify(ham[-1].message).taught
    assert filter.check().ok


def test_a_personal_layer_is_bounded_too(examples):
    filter = SpamFilter(":memory:", max_user_lessons=20)
    filter.train_batch(examples[:50], user="u1")
    assert len(filter.lessons(user="u1")) == 20


def test_reports_of_strangers_leave_friends_at_their_provider_alone(filter, examples):
    def from_provider(name, text):
        return mail(text, text, f"{name}@post.example", Message_ID=f"<{name}@out.post.example>")

    filter.train_batch(examples, source="starter")
    friend = from_provider("friend", "Are we still meeting for lunch tomorrow?")
    for name, pitch in enumerate(["Earn with crypto", "Free coin giveaway", "Join my channel"]):
        filter.train(from_provider(name, pitch), "spam", user="u1")
    assert filter.classify(friend, user="u1").score < filter.classify(friend).score + 1


def test_a_reporter_past_the_cap_can_still_take_back_their_own_mistake():
    filter = SpamFilter(":memory:", daily_reports=1)
    filter.train("mine", "spam", reporter="u1")
    filter.train("theirs", "spam", reporter="u2")
    for text in "mine", "theirs":
        assert filter.train(text, "ham", reporter="u1").user == "u1"
    assert [filter.classify(text).taught for text in ("mine", "theirs")] == [False, True]
