// The pages before and after the work: their keys, and the headphone check one part at a time.
import { onKey } from "./keys.js";

onKey((name) => {
  const bound = [...document.querySelectorAll("[data-key]")].find((each) => each.dataset.key === name && !each.closest("[hidden]"));
  bound?.click();
  return Boolean(bound);
});

function runCheck(form) {
  const parts = [...form.querySelectorAll("[data-part]")];
  const play = form.querySelector('[data-action="play"]');
  const heard = new Set();
  let at = 0;
  const sound = () => parts[at].querySelector("audio");
  const say = (problem) => {
    for (const each of form.querySelectorAll("[data-problem]")) each.hidden = each.dataset.problem !== problem;
  };
  for (const audio of form.querySelectorAll("audio")) {
    audio.addEventListener("ended", () => heard.add(audio));
    for (const name of ["play", "pause"]) audio.addEventListener(name, () => play.setAttribute("aria-pressed", !sound().paused));
  }
  play.addEventListener("click", () => {
    say("");
    if (sound().error) sound().load();
    sound().currentTime = 0;
    sound().play().catch((error) => error.name === "AbortError" || say("load"));
  });
  form.addEventListener("change", () => say(""));
  form.querySelector('[data-action="next"]').addEventListener("click", (event) => {
    if (event.detail > 1) return;
    // Setting the volume needs no full hearing.
    if (at && !heard.has(sound())) return say("listen");
    if (at && !parts[at].querySelector(":checked")) return say("choose");
    say("");
    sound().pause();
    if (at === parts.length - 1) return form.submit();
    parts[at].hidden = true;
    at += 1;
    parts[at].hidden = false;
    play.click();
  });
}

const check = document.getElementById("check");
if (check) runCheck(check);
