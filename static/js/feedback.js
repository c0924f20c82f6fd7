// After a practice item: its key and explanation, with the clips to hear again.
import { Choices } from "./choices.js";
import { fromTemplate, writingOf } from "./dom.js";
import { mediaElement } from "./media.js";
import { recall, remember } from "./memory.js";

const dialog = document.getElementById("feedback");
const find = (selector) => dialog.querySelector(selector);

export function showPractice(practice) {
  const notice = document.getElementById("practice");
  notice.hidden = !practice;
  for (const name of ["number", "of"]) notice.querySelector(`[data-${name}]`).textContent = practice?.[name];
}

export function isUnread(feedback, enrolment) {
  return Boolean(feedback) && recall(`${enrolment}:feedback`) !== feedback.seat;
}

/** Resolves once it has been read. */
export function showFeedback(feedback, enrolment) {
  for (const each of dialog.querySelectorAll("[data-verdict]")) each.hidden = each.dataset.verdict !== String(feedback.is_right);
  const turns = feedback.turns.flatMap((turn) => [
    Object.assign(document.createElement("p"), { className: "as-written", textContent: turn.text }, writingOf(feedback)),
    ...turn.media.map(mediaElement),
  ]);
  find(".turns").replaceChildren(...turns);
  const { element } = new Choices(feedback, feedback.key);
  for (const radio of element.querySelectorAll("[type=radio]")) radio.disabled = true;
  for (const key of element.querySelectorAll("label > kbd")) key.remove();
  const labels = element.querySelectorAll(".option > label");
  labels[feedback.key]?.append(fromTemplate("key-badge"));
  if (!feedback.is_right) labels[feedback.choice]?.append(fromTemplate("choice-badge"));
  find("[data-options]").replaceChildren(element);
  // The server rendered this from Markdown, with HTML escaped.
  find("[data-explanation]").innerHTML = feedback.explanation;
  dialog.showModal();
  return new Promise((resolve) => {
    const close = () => {
      remember(`${enrolment}:feedback`, feedback.seat);
      for (const player of dialog.querySelectorAll("ear-player")) player.release();
      for (const part of [".turns", "[data-options]"]) find(part).replaceChildren();
      resolve();
    };
    dialog.addEventListener("close", close, { once: true });
  });
}
