// Keeps a page up to date by changing only what differs, so scrolling, focus and open sections stay as they are.
const PAUSE_MS = 5000;
const root = document.querySelector("[data-stamp]");
let latest = 0;

const isSame = (a, b) => a.nodeName === b.nodeName && a.id === b.id;

function patch(old, fresh) {
  if (old.nodeType !== Node.ELEMENT_NODE) {
    if (old.nodeValue !== fresh.nodeValue) old.nodeValue = fresh.nodeValue;
    return;
  }
  for (const name of new Set([...old.getAttributeNames(), ...fresh.getAttributeNames()])) {
    const value = fresh.getAttribute(name);
    if (name === "open" || value === old.getAttribute(name)) continue;
    if (value === null) old.removeAttribute(name);
    else old.setAttribute(name, value);
  }
  const children = [...fresh.childNodes];
  for (const child of [...old.children]) {
    if (child.id && !children.some((each) => isSame(each, child))) child.remove();
  }
  let next = old.firstChild;
  for (const child of children) {
    if (next && isSame(next, child)) {
      patch(next, child);
      next = next.nextSibling;
      continue;
    }
    // What has an id is never made anew, since the reader may be in it.
    const kept = child.id && [...old.children].find((each) => isSame(each, child));
    if (kept) {
      while (next && next !== kept) [next] = [next.nextSibling, next.remove()];
      patch(kept, child);
      next = kept.nextSibling;
    } else old.insertBefore(child, next);
  }
  while (next) [next] = [next.nextSibling, next.remove()];
}

/** The browser holds the top of the window still, but a card may grow between there and what the reader is on. */
function keepingFocusStill(change) {
  const focused = document.activeElement;
  const { top } = focused.getBoundingClientRect();
  change();
  if (root.contains(focused) && top >= 0 && top < innerHeight) scrollBy(0, focused.getBoundingClientRect().top - top);
}

async function refresh(headers = {}) {
  const mine = ++latest;
  const reply = await fetch(location.href, { headers, cache: "no-store" }).catch(() => null);
  const text = reply?.status === 200 && (await reply.text().catch(() => ""));
  if (mine !== latest) return;
  const fresh = text && new DOMParser().parseFromString(text, "text/html").querySelector("[data-stamp]");
  if (fresh) keepingFocusStill(() => patch(root, fresh));
  document.querySelector("#stale").hidden = Boolean(fresh) || reply?.status === 204;
}

let choosing = Promise.resolve();

async function poll() {
  await choosing;
  const started = performance.now();
  if (!document.hidden) await refresh({ "X-Earmark-Seen": root.dataset.stamp });
  // A large study must not keep the server busy for its annotators.
  setTimeout(poll, Math.max(PAUSE_MS, 10 * (performance.now() - started)));
}

root.addEventListener("change", ({ target }) => {
  const address = new URL(location.href);
  address.searchParams.set(target.name, target.value);
  history.replaceState(null, "", address);
  choosing = refresh();
});

setTimeout(poll, PAUSE_MS);
