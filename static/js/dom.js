export function fromTemplate(id) {
  // Not cloneNode: a clip that passed through the template's own document would load again.
  return document.importNode(document.getElementById(id).content.firstElementChild, true);
}

/** Every sentence is in the page's template, where it can be translated. */
export function text(name) {
  return document.getElementById("texts").content.querySelector(`[data-name="${name}"]`).textContent;
}
