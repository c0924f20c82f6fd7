const TEXT_FIELDS = "textarea, select, input:not([type=radio], [type=checkbox], [type=range])";
const PRESSABLE = "button, a[href], summary";

/** "1", "s", "enter", "arrowleft": the same on any keyboard layout. */
export function nameOf(event) {
  if (["[", "]"].includes(event.key)) return event.key;
  const digit = event.code.match(/^Digit(\d)$/)?.[1];
  if (digit) return digit;
  const isLatin = /^[\x20-\x7e]+$/.test(event.key);
  return (isLatin ? event.key : event.code.replace(/^Key/, "")).toLowerCase();
}

/** AltGr is how many layouts type [ and ], and Windows reports it as Ctrl and Alt. */
function hasModifier(event) {
  return (event.ctrlKey || event.metaKey || event.altKey) && (event.metaKey || !["[", "]"].includes(event.key));
}

export function isComposing(event) {
  // Safari ends the composition before the Enter that confirmed it, and marks that key with 229.
  return event.isComposing || event.keyCode === 229;
}

/** `handle` is given a key's name, and says whether it used it. */
export function onKey(handle) {
  document.addEventListener("keydown", (event) => {
    if (event.defaultPrevented || isComposing(event) || hasModifier(event)) return;
    if (event.target.matches(TEXT_FIELDS) || document.querySelector("dialog[open]")) return;
    const name = nameOf(event);
    if ([" ", "enter"].includes(name) && event.target.matches(PRESSABLE)) return;
    // A key that is held down must not skip item after item.
    if (event.repeat && !name.startsWith("arrow")) {
      if (name !== "tab") event.preventDefault();
    } else if (handle(name)) event.preventDefault();
  });
  // After a click, Space should play the clip and not press that button or open the help again.
  document.addEventListener("click", (event) => {
    if (event.detail) event.target.closest("button, .help-link")?.blur();
  });
}
