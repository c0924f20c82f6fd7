// The auditor's form. One key is the whole answer.
import { Choices } from "../choices.js";
import { AnnotatorPage } from "../annotator-page.js";
import { fromTemplate, text, writingOf } from "../dom.js";

const SCROLL_SHARE = 0.6;

class AuditForm {
  element = fromTemplate("audit-template");
  #reply = this.element.querySelector(".reply-text");
  #buttons = [...this.element.querySelectorAll(".audit-verdicts button")];
  #verdict = null;

  constructor(seat, itemView) {
    this.#showKey(seat);
    this.#showReply(seat.details.reply);
    this.element.querySelector("[data-lacks-media]").hidden = !seat.details.lacks_media;
    this.#choose(seat.draft?.verdict ?? null);
    for (const button of this.#buttons) {
      button.addEventListener("click", (event) => {
        // The second half of a double click would judge the next reply unread.
        if (event.detail > 1 || button.closest("[aria-busy=true]")) return;
        this.#choose(button.value);
        itemView.changed();
        itemView.submit();
      });
    }
  }

  #showKey(seat) {
    const { key, reference } = seat.revealed;
    this.element.querySelector(".reference").hidden = !reference;
    Object.assign(this.element.querySelector("[data-reference]"), { textContent: reference }, writingOf(seat));
    if (!seat.options.length) return;
    const options = Object.assign(new Choices(seat).element, { role: "list" });
    for (const control of options.querySelectorAll("[type=radio], label > kbd")) control.remove();
    for (const option of options.children) option.role = "listitem";
    const badge = Object.assign(document.createElement("span"), { className: "badge validated", textContent: text("key") });
    options.children[key]?.classList.add("is-key");
    options.children[key]?.querySelector("[data-text]").after(badge);
    this.element.querySelector(".audit-key").prepend(options);
  }

  #showReply(reply) {
    const box = this.#reply;
    const isBlank = !reply?.trim();
    box.textContent = isBlank ? text("no-reply") : reply;
    box.classList.toggle("muted", isBlank);
    // A model often gives its answer last.
    const hint = () => (this.element.querySelector("[data-more]").hidden = box.scrollHeight - box.scrollTop - box.clientHeight < 4);
    box.addEventListener("scroll", hint);
    new ResizeObserver(hint).observe(box);
  }

  #choose(verdict) {
    this.#verdict = verdict;
    for (const button of this.#buttons) button.setAttribute("aria-pressed", button.value === verdict);
  }

  value() {
    return { verdict: this.#verdict };
  }

  obstacle() {
    return this.#verdict ? null : "judge-first";
  }

  handleKey(name) {
    const direction = { arrowdown: 1, arrowup: -1 }[name];
    if (direction) this.#reply.scrollBy(0, direction * SCROLL_SHARE * this.#reply.clientHeight);
    const button = this.#buttons[["1", "2", "3"].indexOf(name)];
    button?.click();
    return Boolean(direction || button);
  }
}

new AnnotatorPage((seat, itemView) => new AuditForm(seat, itemView)).start();
