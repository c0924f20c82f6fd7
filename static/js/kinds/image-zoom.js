// One image as large as the window allows, and the others a key away.
import { fromTemplate } from "../dom.js";
import { nameOf } from "../keys.js";

/** `cards` have `image` and `caption`. */
export function zoom(cards, first) {
  const dialog = fromTemplate("zoom-template");
  let shown;
  const show = (index) => {
    shown = (index + cards.length) % cards.length;
    const { image, caption } = cards[shown];
    Object.assign(dialog.querySelector("img"), { src: image.src, alt: image.alt });
    dialog.querySelector("h2").replaceChildren(`${shown + 1}  `, ...(caption ? [caption.cloneNode(true)] : []));
  };
  for (const button of dialog.querySelectorAll("[data-move]")) {
    button.addEventListener("click", () => show(shown + Number(button.dataset.move)));
  }
  dialog.addEventListener("keydown", (event) => {
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    const digit = Number(event.code.match(/^Digit([1-9])$/)?.[1]);
    const move = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
    if (digit <= cards.length) show(digit - 1);
    else if (move) show(shown + move);
    else if (nameOf(event) === "z") !event.repeat && dialog.close();
    else return;
    event.preventDefault();
  });
  dialog.addEventListener("click", (event) => event.target.matches("img, dialog") && dialog.close());
  dialog.addEventListener("close", () => {
    dialog.remove();
    document.getElementById("item-view").focus({ preventScroll: true });
  });
  document.body.append(dialog);
  show(first);
  dialog.showModal();
}
