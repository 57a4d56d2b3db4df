// What the model knows, and its decision tree.

import { get, newestOnly } from "./api.js";
import { byId, count, el, fill, set, when } from "./dom.js";

/** The latest answer from /v1/stats. */
export let stats = null;

const [newestStats, newestTree] = [newestOnly(), newestOnly()];
const STORES = { sqlite: "SQLite", redis: "Redis" };

export async function showState() {
  stats = await newestStats(get("stats"));
  const { spam, ham, ready, lacks, store } = stats;
  const figure = (label, lessons) =>
    el("p", el(`strong.${label}`, lessons.toLocaleString("en")), ` ${label} lessons`);
  const fact = (name, value) => [el("dt", name), el("dd", value)];
  const health = store.durable ? "lessons survive a crash" : "a crash may lose lessons";
  fill(
    byId("state"),
    el("div.figures", figure("spam", spam), figure("ham", ham)),
    el(
      ready ? "p.note" : "p.note.warning",
      el("b", ready ? "It knows enough to judge." : "It does not know enough yet."),
      lacks.length > 0 && ` Teach it ${inOneSentence(lacks)}.`,
    ),
    el(
      "dl",
      fact("Tokens", stats.tokens.toLocaleString("en")),
      fact("Room for", `${count(stats.max_lessons, "lesson")}; ${stats.retired} retired so far`),
      fact("Personal layers", stats.users),
      stats.language && fact("Language", stats.language),
      fact("Store", `${STORES[store.kind] ?? store.kind}, ${size(store.bytes)}; ${health}`),
    ),
    store.warnings.map((warning) => el("p.note.warning", warning)),
  );
}

/** A purpose that neighbours share, such as "to be useful", is said once. */
function inOneSentence(lacks) {
  const purpose = (lack) => lack?.match(/ (to be|for) \w+$/)?.[0];
  const brief = (lack, i) =>
    purpose(lack) === purpose(lacks[i + 1]) ? lack.replace(purpose(lack), "") : lack;
  return new Intl.ListFormat("en").format(lacks.map(brief));
}

const size = (bytes) =>
  bytes < 1e6 ? `${Math.round(bytes / 1e3)} kB` : `${(bytes / 1e6).toFixed(1)} MB`;

export async function showTree() {
  const { lessons, time, svg, rules } = await newestTree(get("tree"));
  // As an image, an SVG can run nothing and reach nothing.
  const src = `data:image/svg+xml,${encodeURIComponent(svg)}`;
  const picture = set(el("img"), { src, alt: "The decision tree. Its rules follow as text." });
  const rulesOpen = byId("drawing").querySelector("details")?.open;
  const list = el("ol", rules.map((rule) => el("li", el("code", rule))));
  fill(
    byId("drawing"),
    el(
      "p.faint",
      "A second opinion that you can read, from the shape of a message and not its words. ",
      `Fitted to ${count(lessons, "lesson")} on ${when(time)}.`,
    ),
    set(el("figure", picture), { tabIndex: 0 }),
    set(el("details", el("summary", count(rules.length, "rule")), list), { open: rulesOpen }),
  );
}
