export function fromTemplate(id) {
  return document.getElementById(id).content.firstElementChild.cloneNode(true);
}

/** Every sentence is in the page's template, where it can be translated. */
export function text(name) {
  return document.getElementById("texts").content.querySelector(`[data-name="${name}"]`).textContent;
}
