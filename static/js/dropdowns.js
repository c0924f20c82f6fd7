// An open filter list covers the results, so it closes like a menu.
for (const type of ["click", "focusin", "keydown"]) {
  document.addEventListener(type, ({ target, key }) => {
    for (const list of document.querySelectorAll(".dropdown[open]")) {
      if (key === "Escape") list.querySelector("summary").focus();
      if (key === "Escape" || !list.contains(target)) list.open = false;
    }
  });
}
