// The little that the staff pages need beyond htmx.
import "./player.js";

document.addEventListener("click", async (event) => {
  const button = event.target.closest("button");
  if (button?.dataset.confirm && !confirm(button.dataset.confirm)) event.preventDefault();
  if (button?.hasAttribute("data-copy")) {
    const field = button.parentElement.querySelector("input");
    field.select();
    // The clipboard API exists only on https and localhost.
    if (navigator.clipboard) await navigator.clipboard.writeText(field.value);
    else document.execCommand("copy");
    button.textContent = button.dataset.done;
  }
});

function showUploading(form, isUploading) {
  form.querySelector(".uploading").hidden = !isUploading;
  form.querySelector("button").disabled = isUploading;
}

for (const form of document.querySelectorAll("form[data-upload]")) {
  form.addEventListener("submit", () => showUploading(form, true));
  window.addEventListener("pageshow", () => showUploading(form, false));
}
