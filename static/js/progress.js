// The count of work done and left. Asking for it also renews this person's leases.
import { post } from "./api.js";

const RENEW_MS = 30_000;
// Counting costs the server in proportion to what is left, and matters most near the end.
const RECOUNT_MS = 600_000;
const NEAR_THE_END = 300;

export class Progress {
  #element = document.getElementById("progress");
  #url;
  #counts = null;
  #wasActive = false;
  #changes = 0;
  #countedAt = 0;

  constructor(url) {
    this.#url = url;
    // Someone who has walked away lets their seats go.
    for (const name of ["keydown", "pointerdown", "timeupdate"]) {
      document.addEventListener(name, () => (this.#wasActive = true), true);
    }
    setInterval(() => this.#wasActive && this.#renew(), RENEW_MS);
  }

  #renew() {
    const isFar = this.#counts && (this.#counts.left ?? Infinity) > NEAR_THE_END;
    if (!isFar || Date.now() - this.#countedAt > RECOUNT_MS) return this.refresh();
    this.#wasActive = false;
    return post(`${this.#url}?count=0`).catch(() => null);
  }

  async refresh() {
    this.#wasActive = false;
    this.#countedAt = Date.now();
    const changes = this.#changes;
    const counts = await post(this.#url).catch(() => null);
    // An answer that was sent meanwhile has made these counts old.
    if (counts && (changes === this.#changes || !this.#counts)) this.#show(counts);
  }

  countOne() {
    this.#changes += 1;
    if (this.#counts) this.#show({ done: this.#counts.done + 1, left: this.#counts.left && this.#counts.left - 1 });
  }

  /** `left` is null where there are too many to count. */
  #show({ done, left }) {
    this.#counts = { done, left };
    const find = (selector) => this.#element.querySelector(selector);
    // In the page's language. An Arabic browser's own digits would differ from all the others on the page.
    const { lang } = document.documentElement;
    find("[data-done]").textContent = done.toLocaleString(lang);
    find("[data-left]").textContent = left?.toLocaleString(lang) ?? "";
    find("[data-rest]").hidden = !left;
    Object.assign(find("progress"), { max: done + left || 1, value: done, hidden: left === null });
    this.#element.hidden = false;
    // Someone whose language or earlier studies leave them nothing is not thanked for answers.
    document.getElementById("thanks").hidden = !done;
    document.getElementById("had-nothing").hidden = done > 0;
  }
}
