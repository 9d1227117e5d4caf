// Show an explanation's terms in the text as it was typed.

import { h } from "../dom.js";
import { signed } from "../format.js";
import { directed } from "./bars.js";

const SPACELESS =
  /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}\p{sc=Lao}\p{sc=Khmer}\p{sc=Myanmar}ー]/u;
const FAINTEST = 0.08;

// Terms are normalised and case-folded, with spaces between tokens where the text may have none.
const folded = (text) =>
  text
    .normalize("NFKC")
    .toUpperCase()
    .toLowerCase()
    .replaceAll("ς", "σ")
    .replace(/[\s\p{Cf}\p{VS}]/gu, "");

const isInWord = (letter = "") => /[\p{L}\p{N}]/u.test(letter) && !SPACELESS.test(letter);

export function highlighted(text, contributions) {
  const letters = Array.from(new Intl.Segmenter().segment(text), ({ segment }) => segment);
  const weights = weigh(letters, contributions);
  const largest = weights.reduce((most, weight) => Math.max(most, Math.abs(weight)), 0);
  const runs = [];
  letters.forEach((letter, at) => {
    if (runs.at(-1)?.weight === weights[at]) runs.at(-1).text += letter;
    else runs.push({ text: letter, weight: weights[at] });
  });
  const mark = ({ text, weight }) => {
    const strength = Math.abs(weight) / largest;
    if (!(strength >= FAINTEST)) return text;
    const look = { "--colour": directed(weight), "--strength": strength };
    return h(weight < 0 ? "mark.against" : "mark", { ...look, title: signed(weight) }, text);
  };
  return h("p.highlighted", { dir: "auto" }, runs.map(mark));
}

/** For each letter, the sum of its word's shares in the terms that cover it. */
function weigh(letters, contributions) {
  const pieces = letters.map(folded);
  const searched = pieces.join("");
  const owners = pieces.flatMap((piece, at) => Array(piece.length).fill(at));
  const isEdge = (at) => !(isInWord(letters[at - 1]) && isInWord(letters[at]));
  const weights = letters.map(() => 0);
  for (const { term, contribution } of contributions) {
    const wanted = folded(term);
    const found = [];
    for (let at = -1; wanted && (at = searched.indexOf(wanted, at + 1)) >= 0;) {
      if (isEdge(owners[at])) found.push([owners[at], owners[at + wanted.length - 1] + 1]);
    }
    const whole = found.filter(([, end]) => isEdge(end));
    const places = whole.length ? whole : found; // a stem is only the start of its word
    const share = contribution / places.length / term.split(" ").length;
    for (const [start, end] of places) {
      for (let at = start; at < end; at++) if (pieces[at]) weights[at] += share;
    }
  }
  return weights;
}
