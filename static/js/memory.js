// What the browser keeps across a reload. Where storage is blocked or full, the page works without it.

export function recall(name) {
  try {
    return JSON.parse(localStorage.getItem(`earmark:${name}`));
  } catch {
    return null;
  }
}

export function remember(name, value) {
  try {
    if (value === null) localStorage.removeItem(`earmark:${name}`);
    else localStorage.setItem(`earmark:${name}`, JSON.stringify(value));
  } catch {
    // See above.
  }
}
