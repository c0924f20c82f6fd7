// <ear-player src type duration peaks>: the browser's own <audio> or <video>, under a waveform from the server.
// With `hides-length` it has no clock and no track, since the speed of a moving mark would tell the length too.

const SEEK_SECONDS = 2;
// Browsers do not report the very first and last moments of a clip as played.
const UNHEARD_SECONDS = 0.25;
const UNHEARD_SHARE = 0.1;
const MOST_SHORT_OF_WHOLE = 0.99;
const BAR_PIXELS = 4;

let sounding = null;

function clock(seconds, length) {
  if (length < 10) return seconds.toFixed(1);
  const whole = Math.floor(seconds);
  return `${Math.floor(whole / 60)}:${String(whole % 60).padStart(2, "0")}`;
}

function merged(stretches) {
  const result = [];
  for (const [start, end] of [...stretches].sort((a, b) => a[0] - b[0])) {
    const last = result.at(-1);
    if (last && start <= last[1]) last[1] = Math.max(last[1], end);
    else result.push([start, end]);
  }
  return result;
}

export class Player extends HTMLElement {
  static keepsPosition = false;
  /** May be set before the player is shown, to an element that has been loading ahead. */
  media = null;
  plays = 0;
  #heard = [];
  #loops = false;
  #hasEnded = false;
  #parts = null;
  #resizes = new ResizeObserver(() => this.#drawWave());

  connectedCallback() {
    this.prepare();
    this.#resizes.observe(this.#parts.track);
  }

  /** Build it before it is shown. */
  prepare() {
    if (!this.#parts) this.#build();
  }

  disconnectedCallback() {
    this.#resizes.disconnect();
    this.media.pause();
  }

  get duration() {
    const measured = Number(this.getAttribute("duration"));
    const own = Number.isFinite(this.media.duration) ? this.media.duration : 0;
    // The browser's estimate can run past the sound, and for a video in fragments Firefox gives only what it has played.
    return !measured || (own && own < measured && measured - own < UNHEARD_SECONDS) ? own : measured;
  }

  get #isLengthCertain() {
    return this.#hasEnded || Number(this.getAttribute("duration")) > 0;
  }

  /** The share that really sounded. Seeking past a stretch does not count it. */
  get heard() {
    const seconds = this.#stretchesHeard().reduce((sum, [start, end]) => sum + end - start, 0);
    if (!seconds || !this.duration) return 0;
    const isWhole = this.duration - seconds <= Math.min(UNHEARD_SECONDS, this.duration * UNHEARD_SHARE);
    return isWhole && this.#isLengthCertain ? 1 : Math.min(seconds / this.duration, MOST_SHORT_OF_WHOLE);
  }

  async play() {
    if (this.media.error) this.media.load();
    this.#parts.error.hidden = true;
    try {
      await this.media.play();
    } catch (error) {
      // Aborted means paused again, and not allowed means that autoplay wants a key press first.
      if (!["AbortError", "NotAllowedError"].includes(error.name)) this.#showError();
    }
  }

  toggle() {
    if (this.media.paused && Player.keepsPosition) this.takeOver();
    else if (this.media.paused || this.media.error) this.play();
    else this.media.pause();
  }

  /** Start where the clip that sounded last has got to, for comparing the same moment in both. */
  takeOver() {
    if (sounding && sounding !== this && sounding.isConnected && !sounding.media.ended && sounding.media.currentTime < this.duration) {
      this.#seek(sounding.media.currentTime);
    } else if (this.media.ended) this.media.currentTime = 0;
    this.play();
  }

  /** Shade a stretch, in seconds, or with null none. A player that hides its length has no track to shade. */
  mark(span) {
    if (this.#hidesLength) return;
    const shade = this.querySelector(".span");
    shade.hidden = !span;
    if (span) shade.style.inset = `0 ${100 - (100 * span.end) / this.duration}% 0 ${(100 * span.start) / this.duration}%`;
  }

  replay() {
    if (!this.media.paused) this.plays += 1;
    this.media.currentTime = 0;
    this.play();
  }

  enlarge() {
    if (document.fullscreenElement) document.exitFullscreen();
    // A video that fills the screen by itself gets the browser's controls, which show its length.
    else if (this.media.videoWidth) (this.#hidesLength ? this : this.media).requestFullscreen?.();
  }

  toggleLoop() {
    this.#loops = !this.#loops;
    // The browser's own loop does not report the end, which is where an unknown length becomes certain.
    this.media.loop = this.#loops && this.#isLengthCertain;
    this.#parts.loop.setAttribute("aria-pressed", this.#loops);
  }

  nudge(direction) {
    const seconds = this.#hidesLength ? SEEK_SECONDS : Math.min(SEEK_SECONDS, this.duration / 5);
    const target = this.media.currentTime + direction * seconds;
    // A seek to the end of what the browser knows so far would pass for the end of the clip.
    if (this.#isLengthCertain || target < this.duration) this.#seek(target);
  }

  /** Browsers allow only so many loaded clips at a time. */
  release() {
    this.media.removeAttribute("src");
    this.media.load();
  }

  get #hidesLength() {
    return this.hasAttribute("hides-length");
  }

  #build() {
    this.append(document.getElementById("player-template").content.cloneNode(true));
    const find = (selector) => this.querySelector(selector);
    const parts = (this.#parts = {
      play: find("[data-play]"),
      loop: find("[data-loop]"),
      track: find(".track"),
      range: find("input"),
      time: find(".time"),
      error: find(".error"),
      heard: find(".heard path"),
    });
    find(this.#hidesLength ? ".track" : ".seek-buttons").remove();
    if (!this.media) {
      this.media = document.createElement(this.getAttribute("type") === "video" ? "video" : "audio");
      this.media.preload = this.hasAttribute("compact") ? "none" : "auto";
      this.media.src = this.getAttribute("src");
    }
    this.media.playsInline = true;
    this.prepend(this.media);

    parts.play.addEventListener("click", () => this.toggle());
    this.media.addEventListener("click", () => this.enlarge());
    parts.loop.addEventListener("click", () => this.toggleLoop());
    find("[data-replay]").addEventListener("click", () => this.replay());
    for (const button of this.querySelectorAll("[data-seek]")) {
      button.addEventListener("click", () => this.nudge(Number(button.dataset.seek)));
    }
    parts.range.addEventListener("input", () => this.#seek((parts.range.value / 1000) * this.duration));
    parts.range.addEventListener("keydown", (event) => {
      const direction = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
      if (!direction) return;
      event.preventDefault();
      this.nudge(direction);
    });
    this.media.addEventListener("play", () => this.#started());
    this.media.addEventListener("ended", () => this.#ended());
    this.media.addEventListener("error", () => this.#showError());
    for (const name of ["pause", "ended", "timeupdate", "durationchange", "waiting", "playing"]) {
      this.media.addEventListener(name, () => this.#update());
    }
    this.#update();
    if (this.hasAttribute("span")) {
      const [start, end] = this.getAttribute("span").split(" ").map(Number);
      this.mark({ start, end });
      this.#seek(start);
    }
  }

  #seek(seconds) {
    // Set any sooner, the stretch before it can be counted as played.
    if (this.media.readyState === HTMLMediaElement.HAVE_NOTHING) {
      this.media.addEventListener("loadedmetadata", () => this.#seek(seconds), { once: true });
      return;
    }
    this.media.currentTime = Math.max(0, Math.min(seconds, this.duration));
    this.#update();
  }

  #started() {
    if (sounding !== this) sounding?.media.pause();
    sounding = this;
    if (this.media.currentTime < UNHEARD_SECONDS) this.plays += 1;
    this.dispatchEvent(new Event("playerstart", { bubbles: true }));
    const follow = () => {
      this.#drawPosition();
      if (!this.media.paused && !this.media.error) requestAnimationFrame(follow);
    };
    follow();
    this.#update();
  }

  #ended() {
    if (this.media.error) return;
    this.#hasEnded = true;
    this.media.loop = this.#loops;
    if (this.#loops) this.replay();
  }

  #showError() {
    if (!this.media.hasAttribute("src")) return;
    // Firefox would play on, though none of it counts.
    if (this.media.error) this.media.pause();
    const { error } = this.#parts;
    // A refused request and an unknown codec have the same code, so ask the server which it was. HEAD would not reach the store.
    const explain = (isReachable) => {
      error.textContent = isReachable ? error.dataset.decode : error.dataset.network;
      error.hidden = !this.media.error;
    };
    if (this.media.error?.code === MediaError.MEDIA_ERR_NETWORK) explain(false);
    else fetch(this.media.src, { headers: { Range: "bytes=0-0" }, cache: "no-store" }).then((reply) => explain(reply.ok), () => explain(false));
    this.#update();
  }

  #stretchesHeard() {
    // After an error, Firefox reports the whole clip as played.
    if (this.media.error) return this.#heard;
    const { played } = this.media;
    const now = Array.from({ length: played.length }, (_, index) => [played.start(index), played.end(index)]);
    // Kept here too, because reloading after an error empties `played`.
    this.#heard = merged([...this.#heard, ...now]);
    return this.#heard;
  }

  #update() {
    const { play, time, range, heard } = this.#parts;
    const length = this.duration;
    const isPlaying = !this.media.paused && !this.media.error;
    this.classList.toggle("is-playing", isPlaying);
    this.classList.toggle("is-loading", isPlaying && this.media.readyState < HTMLMediaElement.HAVE_FUTURE_DATA);
    this.classList.toggle("is-heard", this.heard === 1);
    play.setAttribute("aria-label", isPlaying ? play.dataset.pauseLabel : play.dataset.playLabel);
    if (this.#hidesLength) return;
    const total = clock(length, length) + (length < 10 ? " s" : "");
    time.textContent = this.hasAttribute("compact") ? total : `${clock(this.media.currentTime, length)} / ${total}`;
    range.setAttribute("aria-valuetext", time.textContent);
    heard.setAttribute("d", this.#heard.map(([start, end]) => `M${start / length} 0H${end / length}V1H${start / length}z`).join(""));
    this.#drawPosition();
  }

  #drawPosition() {
    const share = this.duration ? Math.min(this.media.currentTime / this.duration, 1) : 0;
    this.#parts.range.value = share * 1000;
    this.#parts.track.style.setProperty("--position", `${share * 100}%`);
  }

  #drawWave() {
    const peaks = Uint8Array.from(atob(this.getAttribute("peaks") ?? ""), (character) => character.charCodeAt(0));
    const bars = Math.min(peaks.length, Math.floor(this.#parts.track.clientWidth / BAR_PIXELS));
    let outline = bars ? "" : "M0 46H1V54H0z";
    for (let bar = 0; bar < bars; bar += 1) {
      const stretch = peaks.subarray(Math.floor((bar * peaks.length) / bars), Math.floor(((bar + 1) * peaks.length) / bars));
      const height = Math.max(3, (Math.max(...stretch) / 255) * 100);
      outline += `M${bar + 0.15} ${50 - height / 2}h.7v${height}h-.7z`;
    }
    for (const wave of this.querySelectorAll(".wave")) {
      wave.setAttribute("viewBox", `0 0 ${bars || 1} 100`);
      wave.firstElementChild.setAttribute("d", outline);
    }
  }
}

customElements.define("ear-player", Player);
