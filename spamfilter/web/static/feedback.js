// Teaching, relabelling and forgetting, with a notice that can undo the latest change.

import { post, send } from "./api.js";
import { byId } from "./dom.js";

export const other = (label) => (label === "spam" ? "ham" : "spam");

export function notify(text, undo) {
  byId("notice-text").textContent = text;
  byId("undo").hidden = !undo;
  byId("undo").onclick = undo;
}

export const report = (error) => notify(error.status === 401 ? "" : error.message);

export const teach = (message, { id, taught }, label) =>
  change(label, async () => {
    // Relabelling keeps the lesson's source, which teaching afresh would lose for good.
    const receipt = taught && (await post("relabel", { id, label }));
    const done = receipt && receipt.result !== "unknown";
    return done ? receipt : send("train", message, { label, source: "console" });
  });

export const relabel = ({ id, user }, label) =>
  change(label, () => post("relabel", { id, user, label }));

export const forget = ({ id, user }) => change(null, () => post("forget", { id, user }));

let busy = false;

/** One change at a time, so that a double click cannot take the place of what Undo undoes. */
async function change(label, request, undoing = false) {
  if (busy) return;
  busy = true;
  try {
    const { id, user, result } = await request();
    const back = { id, user, label: other(label) };
    const [text, undo] = {
      learned: [`Learned as ${label}.`, () => post("forget", { id, user })],
      relabelled: [`Relabelled as ${label}.`, () => post("relabel", back)],
      unchanged: [`It was already taught as ${label}.`],
      forgotten: ["Forgotten."],
      unknown: ["That lesson is already gone."],
    }[result];
    if (undoing) notify("Undone.");
    else notify(text, undo && (() => change(null, undo, true)));
    if (undo || undoing) byId(undoing ? "dismiss" : "undo").focus();
    dispatchEvent(new Event("changed"));
  } catch (error) {
    // An undo that failed can be tried again.
    if (undoing) notify(error.message, byId("undo").onclick);
    else report(error);
  } finally {
    busy = false;
  }
}

byId("dismiss").onclick = () => notify("");
