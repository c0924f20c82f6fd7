// One seat on screen: its turns and clips, the kind's form, the flag, and the time spent on it.
import { fromTemplate, writingOf } from "./dom.js";
import { Draft } from "./drafts.js";
import { isComposing } from "./keys.js";
import { mediaElement } from "./media.js";
import { Player } from "./player.js";

/** Undo the joining in `submission`. A comment is one line, and comes before the flag's note. */
function commentAndFlagNote({ flag, note, outcome }) {
  if (!flag) return [note, ""];
  const [first, ...rest] = note.split("\n");
  return outcome === "answered" && rest.length ? [first, rest.join(" ")] : ["", note];
}

export class ItemView {
  element = fromTemplate("item-view-template");
  #flag = this.element.querySelector(".flag-note");
  #note = this.#flag.querySelector("input");
  #soFar;
  #active = null;
  #milliseconds = 0;
  #since = null;
  /** What was entered when it was last looked at, as JSON. Null once the view is discarded. */
  #lastEntered = null;

  /** `seat.given` is there when the person has gone back to an answer. The form starts from `seat.draft`, which is what
   * they had entered before a reload, or else that answer. */
  constructor(seat, formFor) {
    this.id = seat.seat;
    this.step = seat.step ?? 0;
    this.isLastStep = this.step + 1 >= (seat.steps ?? 1);
    this.given = seat.given;
    this.draft = Draft.of(seat);
    const { entered, effort } = this.draft.step === this.step ? this.draft : {};
    const [comment, flagNote] = seat.given ? commentAndFlagNote(seat.given) : ["", ""];
    this.#soFar = effort ?? seat.so_far ?? { listening: [], seconds: 0 };
    this.element.dataset.step = this.step;
    this.element.dataset.seat = seat.seat;
    for (const turn of seat.turns) {
      const block = Object.assign(document.createElement("div"), { className: "turn" });
      const words = Object.assign(document.createElement("p"), { className: "as-written" }, writingOf(seat));
      words.textContent = turn.text;
      block.append(...(turn.text ? [words] : []), ...turn.media.map(mediaElement));
      this.element.querySelector(".turns").append(block);
    }
    this.form = formFor({ ...seat, draft: entered?.form ?? (seat.given && { ...seat.given, note: comment }) }, this);
    this.element.querySelector("[data-form]").replaceWith(this.form.element);
    this.players = [...this.element.querySelectorAll("ear-player")];
    this.element.classList.toggle("crowded", this.players.length > 2);
    this.players.forEach((player, index) => player.classList.toggle("was-heard", this.#soFar.listening[index]?.heard === 1));
    this.#activate(this.#firstUnheard() ?? this.players[0]);
    this.form.ready?.();
    // A flag that was raised at an earlier step goes with the answer.
    this.#flag.hidden = !(this.draft.entered ?? seat.given)?.flag;
    this.#note.value = this.draft.entered?.flagNote ?? (this.form.note ? flagNote : `${comment} ${flagNote}`.trim());
    this.#lastEntered = JSON.stringify(this.#entered());

    this.element.addEventListener("playerstart", (event) => this.#activate(event.target));
    this.element.addEventListener("ended", () => this.#activate(this.#firstUnheard() ?? this.#active), true);
    for (const name of ["input", "change"]) this.element.addEventListener(name, () => this.#noteChange());
    // Out of a text field, so that the keys work again.
    this.element.addEventListener("keydown", (event) => {
      const leaves = event.key === "Escape" || (event.key === "Enter" && !event.shiftKey);
      if (!leaves || isComposing(event) || !event.target.matches("textarea, [type=text]")) return;
      event.preventDefault();
      event.target.blur();
    });
  }

  /** For a form that changed without an input event. */
  changed() {
    this.element.dispatchEvent(new Event("change", { bubbles: true }));
  }

  /** For a form in which one key is the whole answer. */
  submit() {
    this.element.dispatchEvent(new Event("send", { bubbles: true }));
  }

  #entered() {
    return { form: this.form.draft?.() ?? this.form.value(), flag: this.isFlagged, flagNote: this.#note.value };
  }

  #noteChange() {
    if (this.#lastEntered && this.#lastEntered !== JSON.stringify(this.#entered())) this.#keepDraft();
  }

  /** This withdraws an answer that could not be sent: it is no longer what the person means. */
  #keepDraft() {
    this.#lastEntered = JSON.stringify(this.#entered());
    this.draft.save({ entered: this.#entered(), effort: this.#effort(), step: this.step, unsent: null, isShelved: false });
  }

  get activePlayer() {
    return this.#active;
  }

  get isFlagged() {
    return !this.#flag.hidden;
  }

  get lacksNote() {
    return this.isFlagged && !this.#note.value.trim();
  }

  get isHeard() {
    return this.#listening().every((clip) => clip.heard === 1);
  }

  toggleFlag() {
    this.#flag.hidden = this.isFlagged;
    if (this.isFlagged) this.#note.focus();
    this.#noteChange();
  }

  /** Only time with the item in sight counts. */
  setInSight(isInSight) {
    const now = performance.now();
    this.#milliseconds += now - (this.#since ?? now);
    this.#since = isInSight ? now : null;
  }

  /** The form comes first, since Z may enlarge its images. */
  handleKey(name) {
    if (this.form.handleKey(name)) return true;
    const player = this.#active;
    const action = player && {
      " ": () => player.toggle(),
      r: () => player.replay(),
      z: () => player.enlarge(),
      l: () => player.toggleLoop(),
      n: () => (Player.keepsPosition ? this.#after(player).takeOver() : this.#after(player).replay()),
      arrowleft: () => player.nudge(-1),
      arrowright: () => player.nudge(1),
    }[name];
    action?.();
    return Boolean(action);
  }

  /** The body to send. Sending the same again is a retry; sending something else is a change of mind. */
  submission(outcome) {
    this.#noteChange();
    if (this.draft.unsent?.outcome !== outcome) {
      this.#keepDraft();
      this.draft.seal({
        ...(outcome === "answered" ? this.form.value() : {}),
        outcome,
        flag: this.isFlagged,
        note: [outcome === "answered" && this.form.note?.(), this.isFlagged && this.#note.value].filter(Boolean).join("\n"),
      });
    }
    return this.draft.unsent;
  }

  stepBody() {
    this.#keepDraft();
    return { ...this.form.value(), step: this.step, ...this.draft.effort, replaces: this.draft.replaces };
  }

  #effort() {
    this.setInSight(true);
    return { listening: this.#listening(), seconds: this.#soFar.seconds + this.#milliseconds / 1000 };
  }

  discard() {
    this.#lastEntered = null;
    for (const player of this.players) player.release();
  }

  #listening() {
    return this.players.map((player, index) => {
      const before = this.#soFar.listening[index] ?? { heard: 0, plays: 0 };
      return { heard: Math.max(player.heard, before.heard), plays: player.plays + before.plays };
    });
  }

  #firstUnheard() {
    return this.players[this.#listening().findIndex((clip) => clip.heard < 1)];
  }

  #after(player) {
    return this.players[(this.players.indexOf(player) + 1) % this.players.length];
  }

  #activate(chosen) {
    this.#active = chosen;
    for (const player of this.players) {
      player.classList.toggle("is-active", player === chosen);
      player.classList.toggle("is-next", player !== chosen && player === this.#after(chosen));
    }
  }
}
