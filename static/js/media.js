// Elements for a seat's media, loaded ahead where the server said what comes next.
import { text } from "./dom.js";
import { Player } from "./player.js";

let loadedAhead = new Map();

function load({ type, url }) {
  const element = document.createElement(type === "image" ? "img" : type);
  element.preload = "auto";
  element.src = url;
  return element;
}

export function loadAhead(media) {
  const earlier = loadedAhead;
  loadedAhead = new Map(media.map((each) => [each.url, earlier.get(each.url) ?? load(each)]));
}

export function mediaElement(media) {
  const early = loadedAhead.get(media.url);
  loadedAhead.delete(media.url);
  if (media.type === "image") return picture(media);
  const player = new Player();
  for (const name of ["type", "duration", "peaks"]) player.setAttribute(name, media[name] ?? "");
  player.toggleAttribute("hides-length", !("duration" in media));
  player.media = early && !early.error ? early : load(media);
  player.prepare();
  return player;
}

function picture(media) {
  const image = load(media);
  image.className = "picture";
  image.alt = text("picture");
  image.addEventListener("error", () => {
    const problem = Object.assign(document.createElement("p"), { className: "error", role: "alert", textContent: text("image") });
    image.replaceWith(problem);
  });
  return image;
}
