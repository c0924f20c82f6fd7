// The annotator's screen. It moves on only when the server has committed the answer.
import { Failure, post } from "./api.js";
import { seatUrl, text } from "./dom.js";
import { Draft } from "./drafts.js";
import { isUnread, showFeedback, showPractice } from "./feedback.js";
import { onKey } from "./keys.js";
import { loadAhead } from "./media.js";
import { recall, remember } from "./memory.js";
import { Player } from "./player.js";
import { Progress } from "./progress.js";
import { Sheet } from "./sheet.js";

const POLL_MS = 10_000;
const RETRY_MS = 5_000;

const byId = (id) => document.getElementById(id);
const button = (action) => document.querySelector(`[data-action="${action}"]`);

export class Desk {
  #formFor;
  #urls = byId("desk").dataset;
  #progress = new Progress(this.#urls.progress);
  #reply = null;
  #current = null;
  #revising = null;
  #isBusy = false;
  /** The outcome whose sending failed, for "Send again". */
  #failed = null;
  #loadFailed = false;
  #retry = null;
  #autoplay = Boolean(recall("autoplay"));

  /** `formFor(seat, sheet)` gives the kind's form, with `element`, `value()`, `obstacle()`, `handleKey(name)` and
   * `stepLabel`, and perhaps `submitLabel`, `note()`, `ready()`, and `draft()` where a reload needs more than `value()`. */
  constructor(formFor) {
    this.#formFor = formFor;
    Player.keepsPosition = Boolean(recall("keep-position"));
  }

  get #sheet() {
    return this.#revising ?? this.#current;
  }

  start() {
    const actions = {
      submit: () => (this.#sheet ? this.#send(this.#failed ?? "answered") : this.#load()),
      skip: () => this.#send("skipped"),
      unheard: () => this.#send("unheard"),
      flag: () => this.#sheet.toggleFlag(),
      back: () => this.#revise(new Sheet(this.#reply.previous, this.#formFor)),
      cancel: () => {
        this.#revising.draft.drop();
        this.#revise(null);
      },
      instructions: () => byId("instructions").showModal(),
      keep: () => remember("keep-position", (Player.keepsPosition = !Player.keepsPosition)),
      autoplay: () => remember("autoplay", (this.#autoplay = !this.#autoplay)),
    };
    for (const [name, act] of Object.entries(actions)) {
      button(name).addEventListener("click", (event) => {
        // The second half of a double click would fall on the next item.
        if (!this.#isBusy && event.detail < 2) act();
        this.#showControls();
      });
    }
    onKey((name) => {
      const bound = [...document.querySelectorAll("[data-key]")].find((each) => each.dataset.key === name && !each.hidden);
      bound?.click();
      return Boolean(bound) || (!this.#isBusy && Boolean(this.#sheet?.handleKey(name)));
    });
    for (const name of ["input", "change"]) {
      byId("sheet").addEventListener(name, ({ target }) => {
        // Someone who works on the form after a skip that failed means to answer after all.
        if (this.#failed && !this.#sheet.draft.unsent && !target.closest(".flag-note")) this.#failed = "answered";
        if (!this.#failed && target.matches("[type=radio], .sheet")) this.#say("");
        this.#showControls();
      });
    }
    byId("sheet").addEventListener("send", () => this.#isBusy || this.#send("answered"));
    byId("instructions").addEventListener("close", () => {
      remember(`${this.#urls.desk}:instructions`, this.#reply?.instructions?.version ?? null);
      byId("sheet").focus();
      this.#sheet?.setInSight(true);
    });
    document.addEventListener("visibilitychange", () => this.#sheet?.setInSight(!document.hidden));
    setInterval(() => {
      const isWaiting = ["waiting", "paused"].includes(this.#reply?.state) && !this.#sheet;
      if (isWaiting && !this.#isBusy && !document.hidden) this.#load();
    }, POLL_MS);
    this.#load();
  }

  /** Send the answers that an earlier visit could not, and go on where the person left off. */
  async #load() {
    const waiting = Draft.waiting();
    const isLoaded = await this.#request(async () => {
      let recovered = null;
      for (const draft of waiting) recovered = (await this.#recover(draft)) ?? recovered;
      const reply = recovered ?? (await post(this.#urls.next));
      // A pause hides the seats for a time only.
      const isChangeLost = (reply.seat || reply.state === "finished") && Draft.dropAllBut([reply, reply.previous]);
      this.#show(reply, Boolean(reply.previous) && Draft.of(reply.previous).isInProgress);
      if (isChangeLost) this.#say(text("change-lost"), "warn");
      else if (reply.ignored) this.#say(text(reply.ignored), "warn");
      else if (this.#sheet?.draft.isInProgress && this.#sheet.draft.replaces.length) this.#say(text("unsaved"), "warn");
      else if (recovered) this.#say(text("recovered"), "good");
      this.#progress.refresh();
    }, waiting.length ? text("unsaved") : "", () => this.#load());
    this.#loadFailed = !isLoaded;
    this.#showControls();
  }

  /** An answer that the server refuses stays as a draft, for the person to mend. */
  async #recover(draft) {
    const reply = await post(this.#answerUrl(draft.seat), draft.unsent).catch((failure) => {
      if (failure.reason !== "refused") throw failure;
    });
    if (reply) draft.settle(reply);
    else draft.save({ unsent: null });
    return reply;
  }

  async #send(outcome) {
    const sheet = this.#sheet;
    const obstacle = this.#obstacle(sheet, outcome);
    if (obstacle) return this.#say(text(obstacle), "warn");
    if (outcome === "answered" && !sheet.isLastStep) return this.#finishStep(sheet);
    const body = sheet.submission(outcome);
    // An answer that has been changed since waits until it is sent by hand.
    const again = () => sheet.draft.unsent === body && this.#send(outcome);
    const isSaved = await this.#request(async () => {
      const reply = await post(this.#answerUrl(sheet.id), body);
      sheet.draft.settle(reply);
      if (!sheet.given && !this.#reply.practice && !reply.ignored) this.#progress.countOne();
      if (!reply.seat) this.#progress.refresh();
      this.#show(reply);
      this.#sayIfIgnored(reply, sheet);
    }, text("unsaved"), again);
    this.#failed = isSaved ? null : outcome;
    this.#showControls();
  }

  async #finishStep(sheet) {
    await this.#request(async () => {
      const reply = await post(seatUrl(this.#urls.step, sheet.id), sheet.stepBody());
      const isStale = reply.ignored === "answered-elsewhere";
      if (isStale) sheet.draft.drop();
      // A seat that was skipped goes on as the previous one.
      this.#show(reply, !isStale && reply.previous?.seat === sheet.id);
      this.#sayIfIgnored(reply, sheet);
    }, "");
    this.#showControls();
  }

  #sayIfIgnored({ ignored, previous }, sheet) {
    if (!ignored) return;
    const canGoBack = ignored === "answered-elsewhere" && previous?.seat === sheet.id;
    this.#say(canGoBack ? `${text(ignored)} ${text("go-back")}` : text(ignored), "warn");
    this.#progress.refresh();
  }

  #obstacle(sheet, outcome) {
    if (outcome === "answered" && sheet.form.obstacle()) return sheet.form.obstacle();
    if (outcome === "answered" && this.#urls.mustListen === "true" && !sheet.isHeard) return "listen";
    return sheet.lacksNote ? "note" : null;
  }

  /** `again` is called a little later if the server or the network was at fault, unless another request came first. */
  async #request(work, consequence, again = null) {
    clearTimeout(this.#retry);
    // The sheet is about to be inert, and would drop the focus.
    if (byId("sheet").contains(document.activeElement)) byId("sheet").focus({ preventScroll: true });
    this.#isBusy = true;
    this.#showControls();
    try {
      await work();
      return true;
    } catch (failure) {
      if (!(failure instanceof Failure)) throw failure;
      this.#say(`${consequence} ${failure.message || text(failure.reason)}`, "bad");
      // Spread out, so that a server which comes back is not met by everyone at once.
      if (again && ["server", "offline"].includes(failure.reason)) this.#retry = setTimeout(again, RETRY_MS * (1 + Math.random()));
      return false;
    } finally {
      this.#isBusy = false;
    }
  }

  #show(reply, goesBack = false) {
    this.#reply = reply;
    const isNew = reply.seat !== this.#current?.id || (reply.step ?? 0) !== this.#current.step;
    if (isNew) {
      this.#current?.discard();
      this.#current = reply.seat ? new Sheet(reply, this.#formFor) : null;
    }
    this.#revise(goesBack ? new Sheet(reply.previous, this.#formFor) : null);
    loadAhead(reply.ahead ?? []);
    showPractice(reply.practice);
    if (!isUnread(reply.feedback, this.#urls.desk)) return this.#goOn(reply, isNew);
    this.#current?.setInSight(false);
    showFeedback(reply.feedback, this.#urls.desk).then(() => {
      byId("sheet").focus();
      this.#current?.setInSight(true);
      this.#goOn(reply, isNew);
    });
  }

  /** `page` is where consent, the headphone check and endings are shown. */
  #goOn({ instructions, page }, isNew) {
    if (page) return location.replace(page);
    // The server rendered this from Markdown, with HTML escaped.
    const html = instructions?.is_default ? byId("default-instructions").innerHTML : instructions?.html;
    if (instructions) byId("instructions").querySelector("[data-text]").innerHTML = html;
    if (instructions && instructions.version !== recall(`${this.#urls.desk}:instructions`)) {
      this.#sheet.setInSight(false);
      byId("instructions").showModal();
    } else if (isNew && this.#autoplay && this.#sheet && !this.#sheet.isHeard) this.#sheet.activePlayer.play();
  }

  /** Put the last item on screen, or with null the present one, which keeps its state meanwhile. */
  #revise(sheet) {
    this.#revising?.discard();
    this.#revising = sheet;
    this.#failed = null;
    this.#current?.setInSight(false);
    this.#sheet?.setInSight(true);
    byId("sheet").replaceChildren(...(this.#sheet ? [this.#sheet.element] : []));
    byId("sheet").focus({ preventScroll: true });
    window.scrollTo(0, 0);
    this.#say("");
  }

  #showControls() {
    const sheet = this.#sheet;
    // Leaving an unsaved answer behind would lose it.
    const canLeave = !this.#failed;
    const state = this.#reply?.preparing ? "preparing" : this.#reply?.state;
    const label = !sheet ? "retry" : this.#failed ? "again" : sheet.isLastStep ? (sheet.form.submitLabel ?? "submit") : sheet.form.stepLabel;
    for (const each of document.querySelectorAll("[data-with-sheet]")) each.hidden = !sheet;
    for (const each of document.querySelectorAll("[data-state]")) each.hidden = sheet || each.dataset.state !== state;
    byId("revising").hidden = !this.#revising;
    byId("desk").setAttribute("aria-busy", this.#isBusy);
    // A change that is made while the answer is on its way would be lost when the screen moves on.
    if (sheet) sheet.element.inert = this.#isBusy;
    // Disabled rather than hidden beside an item, so that the other buttons stay under the pointer.
    button("back").disabled = !this.#reply?.previous || !canLeave;
    button("back").hidden = this.#revising || (!sheet && button("back").disabled);
    button("keep").hidden = !(sheet?.players.length > 1);
    button("keep").setAttribute("aria-pressed", Player.keepsPosition);
    button("cancel").hidden = !this.#revising || !canLeave;
    button("unheard").hidden = !sheet?.players.length;
    button("submit").hidden = !sheet && !this.#loadFailed;
    button("submit").querySelector("[data-label]").textContent = text(label);
    button("flag").setAttribute("aria-pressed", Boolean(sheet?.isFlagged));
    button("autoplay").setAttribute("aria-pressed", this.#autoplay);
  }

  #say(message, tone = "") {
    Object.assign(byId("alert"), { textContent: message, className: message ? `notice ${tone}` : "" });
  }

  #answerUrl(seat) {
    return seatUrl(this.#urls.answer, seat);
  }
}
