// Getting a message from the user: typed, pasted, opened, dropped or a sample.

import { byId, el, set } from "./dom.js";
import { notify } from "./feedback.js";
import { SAMPLES } from "./samples.js";
import { clearVerdict, judge } from "./verdict.js";

const [form, box, isMail, picker] = ["compose", "message", "is-mail", "file"].map(byId);
let file = null;
let chosenByHand = false;

const headersOf = (text) => text.split(/\r?\n\r?\n/, 1)[0];
const looksLikeMail = (text) =>
  /^([\w-]+:|From )/.test(text) && /^(from|subject|received):/im.test(headersOf(text));

function hold(newFile) {
  clearVerdict();
  file = newFile;
  set(byId("file-name"), { hidden: !file, textContent: file ? `File: ${file.name}` : "" });
  isMail.disabled = Boolean(file);
  chosenByHand &&= Boolean(box.value);
  if (!chosenByHand) isMail.checked = Boolean(file) || looksLikeMail(box.value.trimStart());
}

function start(text, newFile = null) {
  box.value = text;
  chosenByHand = false;
  hold(newFile);
  form.requestSubmit();
}

async function open(chosen) {
  try {
    // A copy, since the file may be gone by the time it is taught.
    start("", new File([await chosen.arrayBuffer()], chosen.name));
  } catch {
    notify(`Cannot read ${chosen.name}.`);
  }
}

form.onsubmit = (event) => {
  event.preventDefault();
  if (!file && !box.value.trim()) return box.focus();
  judge(isMail.checked ? { mail: file ?? box.value.trimStart() } : { text: box.value });
};

box.oninput = () => hold(null);
box.onkeydown = (event) => {
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) form.requestSubmit();
};
isMail.onchange = () => {
  chosenByHand = true;
  clearVerdict();
};
byId("open").onclick = () => picker.click();
picker.onchange = () => {
  if (picker.files.length) open(picker.files[0]);
  picker.value = "";
};

// The whole page takes a drop, or a near miss would make the browser open the mail.
for (const type of ["dragover", "dragleave", "drop"]) {
  addEventListener(type, (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    box.classList.toggle("target", type === "dragover");
    if (type === "drop") open(event.dataTransfer.files[0]);
  });
}

for (const [name, text] of Object.entries(SAMPLES)) {
  const onclick = () => start(text);
  byId("samples").append(set(el("button.small", name), { type: "button", onclick }));
}
