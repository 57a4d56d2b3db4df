// Finding the words that counted in the text that the filter read.

import { el } from "./dom.js";

// A letter of a script that puts spaces between words. In the others a token may start anywhere.
const LETTER = "[[\\p{L}\\p{N}\\p{M}]--[\\u0e00-\\u109f\\u1780-\\u17ff\\u3040-\\ud7af]]";
const PIECES = new RegExp(`(${LETTER}+)|(\\s+)|.`, "gv");

function pattern(token, stemmed) {
  const source = token.replace(PIECES, (piece, word, space) => {
    if (space) return "\\s+";
    if (!word) return `\\u{${piece.codePointAt(0).toString(16)}}`;
    // A stem may end in a letter that its word lacks, as "happi" does.
    const ending = !stemmed || word.length < 3 ? "" : word.length < 5 ? "\\p{L}*" : "?\\p{L}*";
    return `(?<!${LETTER})${word}${ending}(?!${LETTER})`;
  });
  return new RegExp(source, "giv");
}

/** The verdict's text as nodes. Where reasons overlap, the sum of their weights gives the side. */
export function highlighted({ text, reasons }, stemmed) {
  // The filter folds blank space, so the only empty line is the one after a subject.
  const bodyStart = Math.max(0, text.indexOf("\n\n"));
  const places = { subject: [0, bodyStart], body: [bodyStart, text.length] };
  const weights = new Float64Array(text.length);
  for (const reason of reasons.filter(({ field }) => field in places)) {
    const [start, end] = places[reason.field];
    for (const match of text.slice(start, end).matchAll(pattern(reason.text, stemmed))) {
      for (let i = 0; i < match[0].length; i++) weights[start + match.index + i] += reason.weight;
    }
  }
  const sides = Array.from(weights, (weight) => (weight > 0 ? "s" : weight < 0 ? "h" : " "));
  return Array.from(sides.join("").matchAll(/s+|h+| +/g), ({ 0: run, index }) => {
    const piece = text.slice(index, index + run.length);
    return run[0] === " " ? piece : el(run[0] === "s" ? "mark.spam" : "mark.ham", piece);
  });
}
