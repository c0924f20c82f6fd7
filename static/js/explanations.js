// The "?" beside a figure links to an entry of the manual. A plain click shows that entry without leaving the page.

/** The heading and paragraphs of the entry at this address, or nothing if the manual cannot be fetched. */
async function entryAt(address) {
  const text = await fetch(address).then((reply) => reply.text()).catch(() => "");
  const heading = new DOMParser().parseFromString(text, "text/html").getElementById(address.hash.slice(1));
  if (!heading) return [];
  const parts = [Object.assign(document.createElement("h2"), { id: "explained", textContent: heading.textContent })];
  for (let each = heading.nextElementSibling; each?.localName === "p"; each = each.nextElementSibling) parts.push(each);
  for (const link of parts.flatMap((part) => [...part.querySelectorAll("a")])) {
    Object.assign(link, { href: new URL(link.getAttribute("href"), address), target: "_blank" });
  }
  return parts;
}

document.addEventListener("click", async (event) => {
  const link = event.target.closest("a.explain");
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  const parts = await entryAt(new URL(link.href));
  if (!parts.length) return location.assign(link.href);
  if (document.querySelector("dialog.explanation")) return;
  const dialog = Object.assign(document.createElement("dialog"), { className: "explanation" });
  const close = Object.assign(document.createElement("button"), { textContent: "Close", autofocus: true });
  dialog.setAttribute("aria-labelledby", "explained");
  dialog.append(document.createElement("div"));
  dialog.firstChild.append(...parts, close);
  // The inner element covers the dialog, so a click on the dialog itself is a click on its backdrop.
  dialog.addEventListener("click", ({ target }) => [dialog, close].includes(target) && dialog.close());
  dialog.addEventListener("close", () => dialog.remove());
  document.body.append(dialog);
  dialog.showModal();
});
