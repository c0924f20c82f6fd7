// The count of work done and left. Asking for it also renews this person's leases.
import { post } from "./api.js";

const REFRESH_MS = 30_000;

export class Progress {
  #element = document.getElementById("progress");
  #url;
  #counts = null;
  #wasActive = false;
  #changes = 0;

  constructor(url) {
    this.#url = url;
    // Someone who has walked away lets their seats go.
    for (const name of ["keydown", "pointerdown", "timeupdate"]) {
      document.addEventListener(name, () => (this.#wasActive = true), true);
    }
    setInterval(() => this.#wasActive && this.refresh(), REFRESH_MS);
  }

  async refresh() {
    this.#wasActive = false;
    const changes = this.#changes;
    const counts = await post(this.#url).catch(() => null);
    // An answer that was sent meanwhile has made these counts old.
    if (counts && (changes === this.#changes || !this.#counts)) this.#show(counts);
  }

  countOne() {
    this.#changes += 1;
    if (this.#counts) this.#show({ done: this.#counts.done + 1, left: Math.max(this.#counts.left - 1, 0) });
  }

  #show({ done, left }) {
    this.#counts = { done, left };
    const find = (selector) => this.#element.querySelector(selector);
    find("[data-done]").textContent = done.toLocaleString();
    find("[data-left]").textContent = left.toLocaleString();
    find("[data-rest]").hidden = !left;
    Object.assign(find("progress"), { max: done + left || 1, value: done });
    this.#element.hidden = false;
  }
}
