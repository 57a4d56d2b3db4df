// The console: asks for a key if the server wants one, and keeps every panel up to date.

import { key } from "./api.js";
import "./compose.js";
import { byId, el, fill } from "./dom.js";
import { showLessons } from "./lessons.js";
import { showState, showTree } from "./state.js";
import { rejudge } from "./verdict.js";

const main = document.querySelector("main");

/** Put an error's words in the panels that it leaves empty. */
const explainIn = (...panels) => (error) => {
  const kind = [403, 409].includes(error.status) ? "p.faint" : "p.problem";
  for (const panel of panels) fill(byId(panel), el(kind, error.message));
};

function allowTeaching(allowed) {
  byId("teach").disabled = !allowed;
  byId("cannot-teach").hidden = allowed;
}

async function refresh() {
  await showState().catch(explainIn("state"));
  if (!byId("unlock").hidden) return;
  main.hidden = false;
  byId("lock").hidden = !key.get();
  rejudge();
  showTree().catch(explainIn("drawing"));
  showLessons().then(
    () => allowTeaching(true),
    (error) => {
      explainIn("record", "recent")(error);
      byId("more").hidden = true;
      allowTeaching(error.status !== 403);
    },
  );
}

addEventListener("changed", refresh);

addEventListener("locked", () => {
  if (!byId("unlock").hidden) return;
  byId("key-refused").hidden = !key.get();
  key.clear();
  main.hidden = byId("lock").hidden = true;
  byId("unlock").hidden = false;
  byId("key").focus();
});

byId("unlock").onsubmit = async (event) => {
  event.preventDefault();
  key.set(byId("key").value.trim());
  event.target.reset();
  event.target.hidden = true;
  await refresh();
  byId("message").focus();
};

byId("lock").onclick = () => {
  key.clear();
  location.reload();
};

refresh();
