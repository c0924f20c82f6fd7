// The little that the staff pages need beyond htmx.
import "./explanations.js";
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

// A page that shows a new secret is the reply to a form. After this, a reload asks for the page and sends no form.
if (document.querySelector("[data-copy]")) history.replaceState(null, "", location.href);

function showUploading(form, isUploading) {
  form.querySelector(".uploading").hidden = !isUploading;
  form.querySelector("button").disabled = isUploading;
}

for (const form of document.querySelectorAll("form[data-upload]")) {
  form.addEventListener("submit", () => showUploading(form, true));
  window.addEventListener("pageshow", () => showUploading(form, false));
}

// The server works out one large page at a time.
document.addEventListener("busy", ({ target }) => {
  setTimeout(() => htmx.ajax("GET", target.getAttribute("hx-get"), { source: target }), 1000);
});

const pending = document.querySelector("#pending");
pending?.addEventListener("htmx:afterRequest", ({ detail: { xhr } }) => {
  if (xhr.status === 204) return;
  const [status, failure] = pending.children;
  if (xhr.status === 200) {
    pending.classList.add("unseen");
    status.textContent = "The figures are ready.";
    document.getElementById(location.hash.slice(1))?.scrollIntoView();
    return;
  }
  const reason = new DOMParser().parseFromString(xhr.responseText, "text/html").querySelector("main p");
  failure.querySelector("span").textContent = reason?.textContent ?? "The server did not answer.";
  [status.hidden, failure.hidden] = [true, false];
});
