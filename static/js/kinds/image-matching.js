// The blind step: say which option each image shows.
import { fromTemplate, text } from "../dom.js";
import { DIGITS, Grid, written } from "./image-grid.js";

export class Matching {
  stepLabel = "lock";
  element = fromTemplate("matching-template");
  #itemView;
  #grid;
  #menus;

  constructor(seat, itemView) {
    this.#itemView = itemView;
    const { labels } = seat.details;
    this.#grid = new Grid(seat);
    this.element.querySelector("[data-grid]").replaceWith(this.#grid.element);
    labels.forEach((label, position) => {
      const button = fromTemplate("label-template");
      button.prepend(written(label, seat));
      Object.assign(button.querySelector("kbd"), { textContent: DIGITS[position], hidden: !DIGITS[position] });
      button.addEventListener("click", () => this.#match(position));
      this.element.querySelector("[data-labels]").append(button);
    });
    this.#menus = this.#grid.cards.map(({ element, image }, index) => {
      const menu = Object.assign(document.createElement("select"), { ariaLabel: image.alt, dir: "auto" });
      menu.append(new Option(text("unmatched"), ""), ...labels.map((label, position) => Object.assign(new Option(label, position), { lang: seat.language })));
      menu.value = seat.draft?.matches?.[index] ?? "";
      menu.addEventListener("focus", () => this.#grid.select(index));
      // Out of the menu, so that the keys work again.
      menu.addEventListener("change", () => menu.matches(":hover") && menu.blur());
      element.append(menu);
      return menu;
    });
    this.#grid.select(Math.max(this.#matches.indexOf(null), 0));
  }

  value() {
    return { matches: this.#matches };
  }

  obstacle() {
    return this.#matches.includes(null) ? "match-all" : null;
  }

  handleKey(name) {
    const button = this.element.querySelector("[data-labels]").children[DIGITS.indexOf(name)];
    button?.click();
    return Boolean(button) || this.#grid.handleKey(name);
  }

  get #matches() {
    return this.#menus.map((menu) => (menu.value === "" ? null : Number(menu.value)));
  }

  #match(position) {
    const index = this.#grid.selected;
    this.#menus[index].value = position;
    this.#grid.select((index + 1) % this.#menus.length);
    this.#itemView.changed();
  }
}
