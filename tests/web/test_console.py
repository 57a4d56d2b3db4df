"""The console and the API reference, in Chromium, against a real server."""

import re
from urllib.request import urlopen

import pytest
from playwright.sync_api import expect, sync_playwright

from spamfilter import Client
from spamfilter.web.openapi import document
from tests.support import Server, need

QUIET = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-gpu",
    "--disable-quic",
    "--disable-sync",
    "--no-first-run",
]
KEY, CLASSIFY_KEY = "a-key-that-may-train", "a-key-that-only-classifies"
SPAM = ["claim your prizes now", "claim cheap prizes", "claim prizes 免费奖品"]
HAM = ["lunch meeting today", "happy lunch tomorrow", "the lunch meeting moved"]
MARKUP = "<img src=x onerror=alert(1)><b>(.*[</b>"

expect.set_options(timeout=20_000)


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=need("chromium", "chromium"), args=QUIET)


@pytest.fixture
def page(browser):
    """A page that fails its test on a script error, a breach of policy or a call to elsewhere."""
    faults = []
    page = browser.new_page()
    page.on("pageerror", lambda error: faults.append(error))
    page.on("console", lambda line: "Failed to load" in line.text or faults.append(line.text))
    page.on("request", lambda call: "//127.0.0.1:" in call.url or faults.append(call.url))
    yield page
    page.close()
    assert not faults


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("console") / "served.db", workers=1) as server:
        yield server


@pytest.fixture
def client(served):
    """A client of the shared server, which has just the few lessons above."""
    with Client(served.url) as client:
        client.forget_all(since=0)
        teach(client)
        yield client


@pytest.fixture
def console(page, served, client):
    page.goto(served.url)
    return page


def teach(client):
    client.train_batch([(m, "spam") for m in SPAM] + [(m, "ham") for m in HAM], source="seed")


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def check(page, text):
    page.get_by_label("Check a message").fill(text)
    press(page, "Check")
    expect(page.locator("#read")).to_contain_text(text.splitlines()[-1])


def says(page, text):
    expect(page.locator("#notice-text")).to_contain_text(text)


def marked(page, side):
    return " ".join(page.locator(f"#read mark.{side}").all_inner_texts()).split()


def lessons(client):
    return {lesson.id: (lesson.label, lesson.source) for lesson in client.lessons()}


def test_the_deciding_words_are_highlighted_whole(console):
    check(console, "CLAIM\n\ndisclaimer Lunch 请免费奖")
    assert "CLAIM" in marked(console, "spam")
    assert "claim" not in marked(console, "spam")
    assert "免" in "".join(marked(console, "spam"))
    assert marked(console, "ham") == ["Lunch"]


def test_a_word_can_count_one_way_in_the_subject_and_another_in_the_body(console, client):
    client.train(b"Subject: lunch\n\nbuy", "spam")
    client.train(b"Subject: hello\n\nlunch", "ham")
    check(console, "Subject: LUNCH\n\nlunch")
    assert (marked(console, "spam"), marked(console, "ham")) == (["LUNCH"], ["lunch"])


def test_stems_highlight_their_words(page, tmp_path):
    with Server(tmp_path / "stems.db", workers=1, language="english") as server:
        with Client(server.url) as client:
            teach(client)
        page.goto(server.url)
        check(page, "Claiming while happy")
        assert (marked(page, "spam"), marked(page, "ham")) == (["Claiming"], ["happy"])


def test_every_model_gives_its_verdict_and_reasons(console, client):
    check(console, "claim prizes")
    for model in "default", "multinomial", "gaussian", "tree":
        label = client.classify("claim prizes", model=model).label
        expect(console.locator(f"#models [value={model}] b")).to_have_text(label)
    console.get_by_role("button", name="Gaussian").click()
    expect(console.locator("#headline")).to_contain_text("Gaussian")
    expect(console.locator("#reasons")).to_contain_text("feature")


@pytest.mark.parametrize(
    ("text", "notice"), [("something new", "Learned as spam"), (HAM[0], "Relabelled as spam")]
)
def test_undo_restores_what_was_there(console, client, text, notice):
    before = lessons(client)
    check(console, text)
    console.get_by_role("button", name="Teach as spam").dblclick()
    says(console, notice)
    expect(console.locator("#headline")).to_contain_text("as it was taught")
    assert lessons(client)[client.classify(text).id][0] == "spam"
    press(console, "Undo")
    says(console, "Undone")
    assert lessons(client) == before


def test_an_edited_message_cannot_be_taught_until_it_is_checked(console):
    check(console, "lunch")
    console.get_by_label("Check a message").fill("something else")
    expect(console.locator("#teach")).to_be_hidden()


def test_a_taught_message_says_so_on_every_card_and_in_a_note(console):
    check(console, SPAM[0])
    expect(console.locator("#models button", has_text="taught")).to_have_count(4)
    expect(console.locator("#notes")).to_contain_text("was taught")


def test_the_senders_domain_reads_as_a_phrase(console, client):
    client.train(b"From: a@shop.example\n\nbuy", "spam")
    client.train(b"From: a@club.example\n\nclub", "ham")
    check(console, "From: b@other.example\n\nhello")
    expect(console.locator("#reasons")).to_contain_text("the sender's domain is not in the body")


def test_teaching_what_it_knows_leaves_nothing_to_undo(console):
    check(console, SPAM[0])
    press(console, "Teach as spam")
    says(console, "already taught")
    expect(console.locator("#undo")).to_be_hidden()


@pytest.mark.parametrize("how", ["opened", "dropped"])
def test_a_file_is_judged_and_taught_byte_for_byte(console, client, how):
    mail = b"Subject: claim\r\nContent-Type: text/plain; charset=latin-1\r\n\r\nclaim caf\xe9\r\n"
    expect(console.locator("main")).to_be_visible()
    if how == "opened":
        file = {"name": "a.eml", "mimeType": "message/rfc822", "buffer": mail}
        console.set_input_files("#file", file)
    else:
        dragged = console.evaluate_handle(
            """bytes => {
                const dragged = new DataTransfer();
                dragged.items.add(new File([new Uint8Array(bytes)], "a.eml"));
                return dragged;
            }""",
            list(mail),
        )
        console.dispatch_event("h1", "drop", {"dataTransfer": dragged})
    expect(console.locator("#read")).to_contain_text("claim café")
    assert marked(console, "spam") == ["claim"]  # It has seen the word in bodies only.
    press(console, "Teach as ham")
    says(console, "Learned")
    assert lessons(client)[client.classify(mail).id] == ("ham", "console")


def test_a_pasted_mail_is_read_as_one_unless_the_user_says_not(console):
    check(console, "From: a@example.org\nSubject: hello\n\nlunch")
    expect(console.locator("#read")).to_have_text("hello lunch")
    console.get_by_label("Mail with headers").uncheck()
    press(console, "Check")
    expect(console.locator("#read")).to_contain_text("From:")


def test_markup_stays_text(console, client):
    client.train(MARKUP, "spam")
    client.train("hello", "ham", user=MARKUP, source=MARKUP)
    console.reload()
    check(console, MARKUP)
    expect(console.locator("#recent td", has_text=MARKUP)).to_have_count(2)
    assert marked(console, "spam")
    assert console.locator(":is(#read, #reasons, #recent) :is(img, b)").count() == 0


def test_a_personal_lesson_is_relabelled_and_forgotten(console, client):
    client.train("my newsletter", "ham", user="user-1")
    console.reload()
    row = console.locator("#recent tr", has_text="user-1")
    row.get_by_role("button", name="Make spam").click()
    expect(row.locator("mark")).to_have_text("spam")
    press(console, "Undo")
    expect(row.locator("mark")).to_have_text("ham")
    console.once("dialog", lambda dialog: dialog.dismiss())
    row.get_by_role("button", name="Forget").click()
    assert len(client.lessons(user="user-1")) == 1
    console.once("dialog", lambda dialog: dialog.accept())
    row.get_by_role("button", name="Forget").click()
    expect(row).to_have_count(0)
    assert client.lessons(user="user-1") == []


def test_the_state_the_chart_and_the_tree(console, client):
    for text in "3 spam lessons", "not know enough", "texts and 7 more ham", "SQLite":
        expect(console.locator("#state")).to_contain_text(text)
    right = sum(lesson.before == lesson.label for lesson in client.lessons())
    client.train("not for the chart", "ham", source="starter")
    console.reload()
    expect(console.locator("#record")).to_contain_text(f"right {right / 6:.0%}")
    expect(console.locator(".chart div")).to_have_count(6)
    expect(console.locator("#drawing li")).to_have_text(client.tree().rules)
    expect(console.locator("#drawing img")).not_to_have_js_property("naturalWidth", 0)


def test_more_lessons_are_shown_on_request(console, client):
    client.train_batch((f"note {number}", "ham") for number in range(10))
    console.reload()
    expect(console.locator("#recent tbody tr")).to_have_count(10)
    press(console, "Show more")
    expect(console.locator("#recent tbody tr")).to_have_count(16)


def test_an_empty_filter_says_what_it_needs(console, client):
    client.forget_all(since=0)
    console.reload()
    press(console, "a prize")
    expect(console.locator("#headline")).to_contain_text("until it has been taught more")
    expect(console.locator("#recent")).to_contain_text("Nothing has been taught")
    expect(console.locator("#drawing")).to_contain_text("both spam and ham")


def test_the_keyboard_is_enough(console):
    def tab_to(selector):
        for _ in range(30):
            console.keyboard.press("Tab")
            if console.locator(f"{selector}:focus").count():
                return
        pytest.fail(f"Tab never reaches {selector}")

    expect(console.locator("main")).to_be_visible()
    tab_to("#message")
    console.keyboard.type("something new")
    console.keyboard.press("Control+Enter")
    expect(console.locator("#verdict")).to_be_visible()
    tab_to("#teach .ham")
    console.keyboard.press("Enter")
    expect(console.locator("#undo")).to_be_focused()
    console.keyboard.press("Enter")
    says(console, "Undone")


def test_a_phone_needs_no_sideways_scrolling(console, served, client):
    client.train("hello", "ham", user="u" * 200)
    console.set_viewport_size({"width": 320, "height": 640})
    console.reload()
    check(console, "claim " + "x" * 300)
    console.get_by_text("What counted most").click()
    expect(console.locator("#drawing img")).to_be_visible()
    assert console.locator("#drawing img").bounding_box()["width"] < 320
    assert console.locator("#reasons td").first.bounding_box()["width"] > 200
    assert console.evaluate("document.documentElement.scrollWidth") == 320
    console.goto(f"{served.url}/docs")
    expect(console.locator("#errors")).to_be_visible()
    assert console.evaluate("document.documentElement.scrollWidth") == 320


def test_it_follows_light_and_dark(console):
    def brightness(scheme):
        console.emulate_media(color_scheme=scheme)
        colour = console.evaluate("getComputedStyle(document.body).backgroundColor")
        return int(re.search(r"\d+", colour)[0])

    assert brightness("dark") < 64 < 192 < brightness("light")


def test_keys(page, tmp_path):
    def unlock(key):
        page.get_by_label("API key").fill(key)
        page.keyboard.press("Enter")

    with Server(tmp_path / "k.db", workers=1, api_key=KEY, classify_keys=CLASSIFY_KEY) as server:
        page.goto(server.url)
        unlock("a-wrong-key")
        expect(page.get_by_role("alert")).to_contain_text("does not know that key")

        unlock(CLASSIFY_KEY)
        check(page, "hello")
        expect(page.get_by_role("button", name="Teach as ham")).to_be_disabled()
        expect(page.locator("#recent")).to_contain_text("may only classify")

        press(page, "Forget key")
        unlock(KEY)
        page.reload()
        check(page, "hello")
        press(page, "Teach as ham")
        says(page, "Learned")
        assert page.context.storage_state() == {"cookies": [], "origins": []}
        assert KEY not in page.url


def test_a_server_that_has_gone_is_reported(console):
    check(console, "lunch")
    console.context.set_offline(True)
    press(console, "Teach as ham")
    says(console, "does not answer")


def test_the_reference_shows_every_call_and_type(page, served):
    page.goto(f"{served.url}/docs")
    for path, methods in document()["paths"].items():
        for method in methods:
            expect(
                page.get_by_role("heading", name=f"{method.upper()} {path}", exact=True)
            ).to_be_visible()
    expect(page.locator("#classify")).to_contain_text("exactly one of text, mail_base64")
    expect(page.locator("#Reason")).to_contain_text("weight")
    targets = page.locator("a[href^='#']").evaluate_all("links => links.map(a => a.hash)")
    assert all(page.locator(target).count() == 1 for target in set(targets))


@pytest.mark.parametrize("path", ["/", "/docs", "/static/console.js"])
def test_pages_come_with_a_strict_policy(served, path):
    with urlopen(served.url + path) as response:
        policy = response.headers["Content-Security-Policy"]
        assert response.headers["X-Content-Type-Options"] == "nosniff"
    assert "default-src 'none'" in policy
    assert "frame-ancestors 'none'" in policy
    assert "unsafe" not in policy
