// Renders openapi.json: the calls, then the errors, then the types of the replies.

import { byId, el, fill, set, table } from "./dom.js";

const { info, paths, components } = await (await fetch("openapi.json")).json();

const BOUNDS = {
  minimum: "at least",
  maximum: "at most",
  maxLength: "length up to",
  maxItems: "up to",
  contentEncoding: "in",
  default: "if left out:",
};

const nameOf = ({ $ref }) => $ref.split("/").at(-1);
const link = (id, ...text) => set(el("a", ...text), { href: `#${id}` });
const card = (id, ...children) => set(el("section.card", ...children), { id });
const prose = (text = "") => text.split("`").map((part, i) => (i % 2 ? el("code", part) : part));
const joined = (items, word) => items.flatMap((item, i) => (i ? [word, item] : [item])).flat();
const codes = (names) => joined(names.map((name) => el("code", name)), ", ");
const choices = (shape) => (shape.anyOf ?? shape.oneOf)?.filter(({ type }) => type !== "null");

const linked = new Set();

function typeOf(shape) {
  if (shape.$ref) {
    linked.add(nameOf(shape));
    return [link(nameOf(shape), nameOf(shape))];
  }
  const alternatives = shape.enum?.map((value) => el("code", value)) ?? choices(shape)?.map(typeOf);
  const base = shape.items ? ["list of ", ...typeOf(shape.items)] : [shape.type];
  const bounds = Object.keys(BOUNDS).filter((name) => shape[name] != null);
  return [
    ...(alternatives ? joined(alternatives, " or ") : base),
    ...bounds.map((name) => el("span.faint", `, ${BOUNDS[name]} ${shape[name]}`)),
  ];
}

function fields({ description, properties, required = [], oneOf, anyOf }) {
  const row = ([name, shape]) =>
    el(
      "tr",
      el("td", el("code", name)),
      el("td", typeOf(shape), required.includes(name) && el("span.faint", ", required")),
      el("td", prose(shape.description ?? choices(shape)?.[0].description)),
    );
  const rule = (options, amount) =>
    options && el("p", `Give ${amount} of `, codes(options.flatMap((o) => o.required)), ".");
  return [
    description && el("p", prose(description)),
    rule(oneOf, "exactly one"),
    rule(anyOf, "at least one"),
    el("div.fields", table(["Field", "Type", "Notes"], Object.entries(properties).map(row))),
  ];
}

function request({ requestBody, parameters }) {
  if (requestBody) {
    const { "application/json": json, "message/rfc822": mail } = requestBody.content;
    const options = () => codes(parameters.map(({ name }) => name));
    return [
      el("h3", "JSON body"),
      ...fields(components.schemas[nameOf(json.schema)]),
      mail && el("p", prose("Or a raw mail as `message/rfc822`, with "), options(), " in the query."),
    ];
  }
  if (!parameters?.length) return [];
  const properties = Object.fromEntries(parameters.map(({ name, schema }) => [name, schema]));
  return [el("h3", "Query"), ...fields({ properties })];
}

function callCard(call) {
  const { 200: answer, ...errors } = call.responses;
  const [[mediaType, { schema }]] = Object.entries(answer.content);
  const role = call.security[0]?.key[0];
  const needs = role ? ` Needs a key that may ${role}.` : " Needs no key.";
  const statuses = Object.keys(errors).map((status) => link("errors", status));
  return card(
    call.operationId,
    el("h2", title(call)),
    el("p", prose(call.summary), el("span.faint", needs)),
    request(call),
    el(
      "p",
      el("b", "Answers "),
      schema.$ref ? typeOf(schema) : mediaType,
      el("span.faint", ". Errors: ", joined(statuses, ", ")),
    ),
  );
}

const title = ({ method, path }) =>
  [el("span.method", method.toUpperCase()), " ", el("code", path)];

const calls = Object.entries(paths).flatMap(([path, methods]) =>
  Object.entries(methods).map(([method, operation]) => ({ path, method, ...operation })),
);
const example = `curl ${new URL("v1/classify", location)} --json '{"text": "Claim your prize"}'`;
const errorRow = ([status, { description }]) => el("tr", el("td", status), el("td", description));
const cards = [
  card(
    "introduction",
    el("p", prose(info.description)),
    el("pre", el("code", example)),
    el("p", prose(components.securitySchemes.key.description)),
  ),
  ...calls.map(callCard),
  card(
    "errors",
    el("h2", "Errors"),
    el("p", "Each comes as a ", typeOf({ $ref: "Problem" }), "."),
    table(["Status", "Meaning"], Object.entries(components.responses).map(errorRow)),
  ),
];
// A type's fields may link to more types, which join the set while it is walked.
for (const name of linked) cards.push(card(name, el("h2", name), fields(components.schemas[name])));

const contents = calls.map((call) => link(call.operationId, title(call)));
fill(byId("contents"), contents, link("errors", "Errors"));
fill(byId("reference"), cards);
byId(location.hash.slice(1))?.scrollIntoView();
