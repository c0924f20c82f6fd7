// What a person has entered for a seat, kept in the browser until the server has it. All tabs share one list.
import { recall, remember } from "./memory.js";

const LIST = `${document.getElementById("annotator-page").dataset.enrolment}:drafts`;
const all = () => recall(LIST) ?? [];
/** A draft of an answer that has since changed is no use. */
const fits = (draft, { seat, given }) => draft.seat === seat && (!given || draft.replaces.includes(given.sequence));

export class Draft {
  seat;
  /** The `sequence` of the answer that the person went back to, and of each one sent since, which may have arrived. */
  replaces = [];
  /** The form, the flag and its note. With `effort`, it belongs to `step`. */
  entered = null;
  effort = null;
  step = null;
  /** The body of an answer that was sent and not confirmed, for as long as the person has changed nothing. */
  unsent = null;
  /** The seat was skipped, and the draft waits in case the person goes back. */
  isShelved = false;

  constructor(fields) {
    Object.assign(this, fields);
  }

  /** Find the draft for a seat as the server sent it, or begin one. */
  static of({ seat, given }) {
    const found = all().findLast((each) => !each.unsent && fits(each, { seat, given }));
    return new Draft(found ?? { seat, replaces: given ? [given.sequence] : [] });
  }

  /** List those that wait to be sent. The newest is first, so that it wins where two tabs answered one seat. */
  static waiting() {
    return all().filter((each) => each.unsent).reverse().map((each) => new Draft(each));
  }

  /** Drop the drafts that neither of these seats can show, and return whether one of them was a change to a sent answer. */
  static dropAllBut(seats) {
    const isKept = (draft) => draft.unsent || seats.some((seat) => seat && fits(draft, seat));
    const dropped = all().filter((each) => !isKept(each)).map((each) => new Draft(each));
    remember(LIST, all().filter(isKept));
    return dropped.some((each) => each.isInProgress && each.replaces.length);
  }

  get isInProgress() {
    return Boolean(this.entered) && !this.isShelved;
  }

  save(changes) {
    this.drop();
    Object.assign(this, changes);
    remember(LIST, [...this.#others(), this]);
  }

  drop() {
    remember(LIST, this.#others());
  }

  /** Turn what was said into a new answer that waits to be sent. */
  seal(said) {
    const { replaces } = this;
    // The last three digits are random, so that two tabs do not choose one number.
    const sequence = Math.max(Date.now() * 1000, (replaces.at(-1) ?? 0) + 1) + Math.floor(Math.random() * 1000);
    const unsent = { ...said, ...this.effort, revise: replaces.length > 0, replaces, sequence };
    this.save({ unsent, replaces: [...replaces, sequence] });
  }

  /** Take the server's reply to `unsent`. A skip may be a slip of the finger, so going back then finds what was typed. */
  settle({ previous, ignored }) {
    const isSkipped = previous?.seat === this.seat && previous.given.outcome !== "answered";
    // A stale tab's own skip must not push aside what was typed in the other tab.
    if (!isSkipped || (ignored && this.unsent?.outcome !== "answered")) this.drop();
    else this.save({ unsent: null, isShelved: true, replaces: [previous.given.sequence] });
  }

  /** The last sequence is part of a draft's identity, so that typing in one tab never overwrites what another has sent. */
  #others() {
    return all().filter((each) => each.seat !== this.seat || each.replaces.at(-1) !== this.replaces.at(-1));
  }
}
