// The review: every image is accepted unless it is marked.
import { Failure, post } from "../api.js";
import { fromTemplate, seatUrl, text } from "../dom.js";
import { mediaElement } from "../media.js";
import { DIGITS, Grid, written } from "./image-grid.js";

export class Marking {
  element = fromTemplate("marking-template");
  #seat;
  #itemView;
  #grid;
  #originals;
  /** For each image null, or its `reasons`, `note` and `replacement`. */
  #marks;
  /** What taking a mark off removed, since one key does that. */
  #undone = [];
  #uploads = new Map();
  #panel = this.#find("[data-panel]");
  #boxes = [...this.element.querySelectorAll("[name=reason]")];
  #note = this.#find("[data-note]");
  #chooser = this.#find("[type=file]");

  constructor(seat, itemView) {
    this.#itemView = itemView;
    this.#seat = seat;
    this.#grid = new Grid(seat, () => this.#showPanel());
    this.#originals = this.#grid.cards.map((card) => card.image.src);
    this.#marks = this.#grid.cards.map((_, index) => seat.draft?.marks?.find((mark) => mark.image === index) ?? null);
    this.#find("[data-grid]").replaceWith(this.#grid.element);
    this.#listOthers(seat.options.slice(seat.details.images));
    this.#grid.cards.forEach((card, index) => this.#equip(card.element, index));
    for (const input of [...this.#boxes, this.#note]) input.addEventListener("input", () => this.#readPanel());
    this.#find("[data-choose]").addEventListener("click", () => this.#chooser.click());
    this.#find("[data-unmark]").addEventListener("click", () => this.#unmark(this.#grid.selected));
    this.#find("[data-restore]").addEventListener("click", () => this.#mark(this.#grid.selected, { replacement: null }));
    this.#find("[data-zoom]").addEventListener("click", () => this.#grid.zoom());
    this.#chooser.addEventListener("change", () => {
      this.take(this.#chooser.files[0]);
      this.#chooser.value = "";
    });
    this.#showCards();
    this.#grid.select(null);
  }

  value() {
    return { marks: this.#marks.filter(Boolean) };
  }

  get submitLabel() {
    return this.#marks.some(Boolean) ? "submit" : "accept-all";
  }

  obstacle() {
    if (this.#uploads.size) return "uploading";
    const bare = this.#marks.findIndex((mark) => mark && !mark.reasons.length);
    if (bare >= 0) this.#grid.select(bare);
    return bare >= 0 ? "reasons" : null;
  }

  handleKey(name) {
    const index = DIGITS.indexOf(name);
    if (index in this.#marks) {
      this.#toggle(index);
      return true;
    }
    const control = [...this.#panel.querySelectorAll("[data-shortcut]")].find((each) => each.dataset.shortcut === name);
    if (!control?.checkVisibility()) return this.#grid.handleKey(name);
    if (control === this.#note) control.focus();
    else control.click();
    return true;
  }

  /** Upload a file as an image's replacement. Of two for one image, the later wins. */
  async take(file, index = this.#grid.selected) {
    if (index === null) return this.#say(text("which"));
    if (!file) return this.#say(text("no-file"));
    if (file.size > Number(this.element.dataset.maxBytes)) return this.#say(text("too-large"));
    const body = new FormData();
    body.append("file", file, "image");
    this.#uploads.set(index, body);
    this.#mark(index);
    this.#grid.select(index);
    const reply = await post(seatUrl(this.element.dataset.attach, this.#seat.seat), body).catch((failure) => failure);
    if (this.#uploads.get(index) !== body) return;
    this.#uploads.delete(index);
    const isFailure = reply instanceof Failure;
    this.#mark(index, isFailure ? {} : { replacement: reply.attachment });
    this.#say(isFailure ? `${text("not-replaced")} ${reply.message || text(reply.reason)}` : reply.warnings.map(text).join(" "));
  }

  #equip(card, index) {
    const matched = this.#seat.details.matched?.[index];
    if (matched && matched !== this.#seat.options[index].text) {
      const badge = Object.assign(card.querySelector("[data-matched]"), { hidden: false });
      badge.append(written(matched, this.#seat));
    }
    card.append(fromTemplate("mark-template"));
    Object.assign(card.querySelector("button kbd"), { textContent: DIGITS[index], hidden: !DIGITS[index] });
    card.querySelector("button").addEventListener("click", () => this.#toggle(index));
    card.addEventListener("dragover", () => card.classList.add("is-target"));
    card.addEventListener("dragleave", () => card.classList.remove("is-target"));
    card.addEventListener("drop", (event) => {
      card.classList.remove("is-target");
      this.take(event.dataTransfer.files[0], index);
    });
  }

  /** Options without an image: one of the images may fit them better. */
  #listOthers(options) {
    const list = this.#find("[data-others]");
    list.hidden = !options.length;
    for (const option of options) {
      const entry = document.createElement("div");
      entry.append(written(option.text, this.#seat), ...option.media.map(mediaElement));
      list.append(entry);
    }
  }

  #toggle(index) {
    if (this.#marks[index] && this.#grid.selected === index) return this.#unmark(index);
    this.#mark(index);
    this.#grid.select(index);
    // On a phone the reasons are below all the images.
    this.#panel.scrollIntoView({ block: "nearest" });
  }

  #mark(index, change = {}) {
    const before = this.#marks[index] ?? this.#undone[index] ?? { image: index, reasons: [], note: "", replacement: null };
    this.#marks[index] = { ...before, ...change };
    this.#changed();
  }

  #unmark(index) {
    [this.#undone[index], this.#marks[index]] = [this.#marks[index], null];
    this.#uploads.delete(index);
    this.#grid.select(null);
    this.#changed();
  }

  #readPanel() {
    const reasons = this.#boxes.filter((box) => box.checked).map((box) => box.value);
    this.#mark(this.#grid.selected, { reasons, note: this.#note.value });
  }

  #changed() {
    this.#say("");
    this.#showCards();
    this.#showPanel();
    this.#itemView.changed();
  }

  #showCards() {
    this.#grid.cards.forEach(({ element, image }, index) => {
      const mark = this.#marks[index];
      const labels = this.#boxes.filter((box) => mark?.reasons.includes(box.value)).map((box) => box.dataset.label);
      const attached = seatUrl(this.element.dataset.attached, this.#seat.seat).replace(/[^/]+$/, mark?.replacement);
      const source = new URL(mark?.replacement ? attached : this.#originals[index], location.href).href;
      if (image.src !== source) image.src = source;
      element.classList.toggle("is-marked", Boolean(mark));
      element.querySelector("button").setAttribute("aria-pressed", Boolean(mark));
      element.querySelector("[data-verdict]").textContent = mark ? labels.join(" · ") || text("marked") : text("mark");
      element.querySelector("[data-replaced]").hidden = !mark?.replacement;
      element.querySelector("[data-uploading]").hidden = !this.#uploads.has(index);
    });
  }

  #showPanel() {
    const index = this.#grid.selected;
    const mark = this.#marks[index];
    this.#panel.hidden = index === null;
    this.#find("[data-hint]").hidden = index !== null;
    this.#panel.querySelector("legend").textContent = text("what-is-wrong").replace("{number}", index + 1);
    for (const box of this.#boxes) box.checked = Boolean(mark?.reasons.includes(box.value));
    // Setting it to what it already is would break off a composition.
    if (this.#note.value !== (mark?.note ?? "")) this.#note.value = mark?.note ?? "";
    this.#find("[data-restore]").hidden = !mark?.replacement;
    this.#find("[data-unmark]").hidden = !mark;
  }

  #say(message) {
    this.#find("[data-problem]").textContent = message;
  }

  #find(selector) {
    return this.element.querySelector(selector);
  }
}
