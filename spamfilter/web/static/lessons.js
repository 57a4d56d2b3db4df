// Recent lessons: as a list to correct, and as a chart of how the filter did on them.

import { get, newestOnly } from "./api.js";
import { byId, count, el, fill, set, table, when } from "./dom.js";
import { forget, other, relabel } from "./feedback.js";

const [CHARTED, BARS, PAGE] = [1000, 40, 10];
const OUTCOMES = ["right", "unsure", "wrong"];
const newest = newestOnly();
let listed = PAGE;

export async function showLessons() {
  const { lessons } = await newest(get("lessons", { limit: CHARTED }));
  const own = lessons.filter(({ source }) => source !== "starter");
  const none = (text) => el("p.faint", text);
  fill(byId("record"), own.length ? chart(own) : none("A chart appears with your first lesson."));
  fill(byId("recent"), lessons.length ? list(lessons) : none("Nothing has been taught yet."));
  byId("more").hidden = lessons.length <= listed;
  byId("more").onclick = () => {
    listed *= 3;
    showLessons();
  };
}

function list(lessons) {
  const headings = ["Id", "Label", "Time", "User", "Source", "Actions"];
  return table(headings, lessons.slice(0, listed).map(row));
}

function row(lesson) {
  const { id, label, time, user, source } = lesson;
  const action = (name, onclick) =>
    set(el("button.small", name), { onclick, ariaLabel: `${name}: lesson ${id.slice(0, 8)}` });
  const askAndForget = () => {
    if (!confirm("Forget this lesson? Only the message itself can teach it again.")) return;
    byId("lessons-title").focus({ preventScroll: true }); // The button is about to go.
    forget(lesson);
  };
  return el(
    "tr",
    el("td", el("code.id", id)),
    el("td", el(`mark.${label}`, label)),
    el("td", when(time)),
    el(user ? "td" : "td.faint", el("bdi", user ?? "shared")),
    el("td.faint", el("bdi", source)),
    el(
      "td",
      action(`Make ${other(label)}`, ({ detail }) => detail < 2 && relabel(lesson, other(label))),
      action("Forget", askAndForget),
    ),
  );
}

const outcome = ({ before, label }) =>
  before === label ? "right" : before === "unsure" ? "unsure" : "wrong";

const shares = (lessons) =>
  OUTCOMES.map((name) => {
    const share = lessons.filter((lesson) => outcome(lesson) === name).length / lessons.length;
    return { name, share, text: `${name} ${Math.round(share * 100)}%` };
  });

const inWords = (lessons) => shares(lessons).map(({ text }) => text).join(", ");

function chart(lessons) {
  const each = Math.ceil(lessons.length / BARS);
  const bars = [];
  for (let i = 0; i < lessons.length; i += each) bars.unshift(bar(lessons.slice(i, i + each)));
  return [
    el("p.row", shares(lessons).map(({ name, text }) => el("span.key", el(`i.${name}`), text))),
    set(el("div.chart", bars), { role: "img", ariaLabel: `It was ${inWords(lessons)}.` }),
    el("p.axis.faint", el("span", "older"), `${count(each, "lesson")} a bar`, el("span", "newer")),
    el(
      "p.faint",
      `Its verdict just before each of the last ${count(lessons.length, "lesson")}. `,
      "If you teach only its mistakes, it does better than this shows.",
    ),
  ];
}

function bar(lessons) {
  const parts = shares(lessons).map(({ name, share }) => {
    const part = el(`i.${name}`);
    part.style.height = `${share * 100}%`;
    return part;
  });
  return set(el("div", parts), { title: `${when(lessons[0].time)}: ${inWords(lessons)}` });
}
