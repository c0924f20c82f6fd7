// Tells whether an edit changed the text that a reviewer marked. annotation/kinds/marked_errors.py has the same rule.

// Thai, Lao, Myanmar, Khmer, Japanese and Chinese put no spaces between words, so each character counts as one.
const UNSPACED = /[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff]/;
const LETTER = /[\p{L}\p{M}\p{N}\p{S}#%\-]/u;
const ABOUT_SIGNS = ["fluency/punctuation", "locale-convention"];

const visible = (text) => text.replace(/\p{Cf}/gu, "").normalize("NFC").trim().replace(/[ \t\r\n]+/g, " ");
const punctuation = (text) => text.replace(/\P{P}/gu, "");
const joined = (words) => words.map(({ word }) => ` ${word} `).join("");
const occurrences = (phrase, words) => joined(words).split(joined(phrase)).length - 1;

/** Each word, with its start and end in code points. */
function wordsOf(text) {
  const points = [...text];
  const spans = [];
  let isOpen = false;
  points.forEach((character, place) => {
    if (/\p{Cf}/u.test(character)) return;
    const [isLetter, standsAlone] = [LETTER.test(character), UNSPACED.test(character)];
    if (isLetter && isOpen && !standsAlone) spans.at(-1).end = place + 1;
    else if (isLetter) spans.push({ start: place, end: place + 1 });
    isOpen = isLetter && !standsAlone;
  });
  return spans.map(({ start, end }) => ({ start, end, word: visible(points.slice(start, end).join("")) }));
}

/** Whether the marked words come before or after all that was changed. */
function lieOutsideEdit(marked, had, has) {
  const shorter = Math.min(had.length, has.length);
  let [head, tail] = [0, 0];
  while (head < shorter && had[head].word === has[head].word) head++;
  while (tail < shorter && had.at(-1 - tail).word === has.at(-1 - tail).word) tail++;
  // Where the two overlap, as when a doubled word is deleted, either copy may be the one that went.
  const [first, last] = [had.indexOf(marked[0]), had.indexOf(marked.at(-1))];
  return last < Math.min(head, shorter - tail) || first >= had.length - Math.min(tail, shorter - head);
}

export function isStillThere(error, before, after) {
  const [had, has] = [wordsOf(before), wordsOf(after)];
  const marked = had.filter(({ start, end }) => start < error.end && error.start < end);
  const areWordsKept = !marked.length || occurrences(marked, has) >= occurrences(marked, had) || lieOutsideEdit(marked, had, has);
  if (ABOUT_SIGNS.includes(error.category) || (!marked.length && error.text.trim())) {
    // A sign may be mended far from the mark, as by the ¿ that opens a Spanish question.
    if (joined(had) === joined(has)) return visible(before) === visible(after);
    return areWordsKept && punctuation(before) === punctuation(after);
  }
  // What is missing can be added anywhere in the row.
  if (!marked.length || error.category === "accuracy/omission") return joined(had) === joined(has);
  return areWordsKept;
}
