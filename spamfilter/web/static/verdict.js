// The verdict on one message, from every model.

import { newestOnly, send } from "./api.js";
import { byId, el, fill, set } from "./dom.js";
import { report, teach } from "./feedback.js";
import { highlighted } from "./highlight.js";
import { stats } from "./state.js";

const MODELS = {
  default: ["Default", "The filter's own verdict, from weighted counts of words"],
  multinomial: ["Multinomial", "Textbook Naive Bayes on plain counts of words"],
  gaussian: ["Gaussian", "Naive Bayes on measures such as length, capitals and links"],
  tree: ["Tree", "A decision tree on the same measures"],
};

const newest = newestOnly();
let message = null;

export async function judge(newMessage) {
  message = newMessage;
  await rejudge();
  byId("headline").scrollIntoView({ block: "nearest" });
}

/** The message has changed, so its verdict goes, and with it the buttons that would teach it. */
export function clearVerdict() {
  message = null;
  reveal(false);
}

function reveal(shown) {
  byId("welcome").hidden = shown;
  byId("verdict").hidden = !shown;
}

export async function rejudge() {
  if (!message) return;
  const judged = message;
  const ask = (model) => send("classify", judged, { model, explain: true });
  const verdict = await newest(ask("default")).catch(report);
  if (judged !== message) return;
  reveal(Boolean(verdict));
  if (!verdict) return;
  show("default", verdict);
  // The other models come in their own time, since the tree may have to be fitted first.
  const card = (model) => modelCard(model, model === "default" ? verdict : ask(model));
  fill(byId("models"), Object.keys(MODELS).map(card));
  for (const button of byId("teach").elements) {
    button.onclick = ({ detail: clicks }) => clicks < 2 && teach(judged, verdict, button.value);
  }
}

function modelCard(model, answer) {
  const [name, title] = MODELS[model];
  const card = set(el("button", el("small", name), "…"), { title, value: model, disabled: true });
  card.ariaPressed = model === "default";
  Promise.resolve(answer).then(
    (verdict) => {
      const label = el(`b.${verdict.label}`, verdict.label);
      const why = verdict.taught ? "taught" : `${percent(verdict.probability)} spam`;
      fill(card, el("small", name), label, el("small", why));
      set(card, { disabled: false, onclick: () => show(model, verdict) });
    },
    (error) => fill(set(card, { title: error.message }), el("small", name), "no verdict"),
  );
  return card;
}

function show(model, verdict) {
  for (const card of byId("models").children) card.ariaPressed = card.value === model;
  const label = el(`strong.${verdict.label}`, verdict.label);
  const by = model !== "default" && ` (${MODELS[model][0]} model)`;
  fill(byId("headline"), label, el("span.faint", caption(verdict), by));
  const text = highlighted(verdict, Boolean(stats?.language));
  fill(byId("read"), text.length ? text : el("span.faint", "This message has no text."));
  fill(byId("reasons"), verdict.reasons.filter(({ weight }) => weight).map(reasonRow));
  fill(byId("notes"), verdict.reasons.filter(({ field }) => field === "lesson").map(note));
}

function caption({ label, probability, taught }) {
  const odds = `${percent(probability)} likely to be spam`;
  if (taught) return `as it was taught; the score says ${odds}`;
  return label === "unsure" && !stats?.ready ? "until it has been taught more" : odds;
}

function percent(probability) {
  if (probability > 0.99) return ">99%";
  return probability < 0.01 ? "<1%" : `${Math.round(probability * 100)}%`;
}

const note = ({ text }) =>
  el("p.note", text === "taught" ? "This message was taught, so its label stands." : `Note: ${text}.`);

function reasonRow({ text, field, spam, ham, weight }) {
  const [side, sign] = weight > 0 ? ["spam", "+"] : ["ham", "−"];
  return el(
    "tr",
    el("td", el("bdi", text)),
    el("td.faint", field),
    el("td.number", spam),
    el("td.number", ham),
    el(`td.number.${side}`, sign + Math.abs(weight).toFixed(2)),
  );
}
