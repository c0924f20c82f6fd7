import { AnnotatorPage } from "../annotator-page.js";
import { Marking } from "./image-marking.js";
import { Matching } from "./image-matching.js";

const forms = new WeakMap();

function formFor(seat, itemView) {
  const form = seat.details.labels ? new Matching(seat, itemView) : new Marking(seat, itemView);
  forms.set(itemView.element, form);
  return form;
}

// Nothing has the focus while the keys are in use, so a paste arrives at the document.
document.addEventListener("paste", (event) => {
  const [file] = event.clipboardData.files;
  if (!file) return;
  event.preventDefault();
  forms.get(document.querySelector(".item-view"))?.take?.(file);
});
// A drop that misses its image must not make the browser leave for the file.
for (const name of ["dragover", "drop"]) {
  document.addEventListener(name, (event) => {
    const isTextIntoField = event.target.matches?.("[type=text]") && !event.dataTransfer.types.includes("Files");
    if (!isTextIntoField) event.preventDefault();
  });
}

new AnnotatorPage(formFor).start();
