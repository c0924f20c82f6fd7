// The page's side of inspection.py.

const CONTROLS = "a[href], button, input, select, textarea, summary, [tabindex='0']";
const described = (element) => element.outerHTML.replace(/\s+/g, " ").slice(0, 160);
// A browser stops once in a group of radio buttons.
const stopOf = (element) => (element.type === "radio" && element.name ? document.getElementsByName(element.name)[0] : element);

/** The element that is outlined for a focused control: itself, or the box around one that is drawn by hand. */
function outlined(control) {
  for (let each = control, steps = 0; each && steps < 4; each = each.parentElement, steps += 1) {
    const { outlineStyle, outlineWidth, opacity } = getComputedStyle(each);
    if (outlineStyle !== "none" && parseFloat(outlineWidth) > 0 && Number(opacity) > 0) return each;
  }
  return null;
}

/** WCAG 2.4.11: some of it is in the window, and not under a sticky bar. */
function isInSight(element) {
  return [...element.getClientRects()].some((box) => {
    const [top, bottom] = [Math.max(box.top, 0), Math.min(box.bottom, innerHeight)];
    const [left, right] = [Math.max(box.left, 0), Math.min(box.right, innerWidth)];
    const isUncovered = (share) => element.contains(document.elementFromPoint(left + share * (right - left), top + share * (bottom - top)));
    return bottom - top > 2 && right - left > 2 && [0.5, 0.15, 0.85].some(isUncovered);
  });
}

const shapeOf = (element) => [element, ...element.querySelectorAll("*")].map((each) => `${each.localName} ${each.getAttributeNames()} ${each.getAttribute("class")}`).join();

/** Rows past the second that have the same markup. They would cost most of a long list's time, and show nothing new. */
function repeatedRows() {
  return [...document.querySelectorAll("main:not(.annotator-page) :is(tbody, ul)")].flatMap((list) => {
    const alike = Map.groupBy(list.children, shapeOf);
    return [...alike.values()].flatMap((rows) => rows.slice(2));
  });
}

let skipped = [];
let tabbing = null;
/** Descriptions of the texts and navigation links that have passed, on this screen or on an earlier one. */
let passed = new Set();
let backdrops = new Map();

/** The element and those around it that paint something or may lie over something. */
function backdropOf(element) {
  if (!element) return "";
  if (!backdrops.has(element)) {
    const { backgroundColor, backgroundImage, opacity, position, mixBlendMode } = getComputedStyle(element);
    const layer = `${backgroundColor} ${backgroundImage} ${opacity} ${position} ${mixBlendMode}`;
    const own = layer === "rgba(0, 0, 0, 0) none 1 static normal" ? "" : `${element.localName}.${element.classList} ${layer} < `;
    backdrops.set(element, own + backdropOf(element.parentElement));
  }
  return backdrops.get(element);
}

function textLookOf(element) {
  const { webkitTextFillColor, webkitTextStroke, textShadow, fontSize, fontWeight } = getComputedStyle(element);
  return `${element.localName}.${element.classList} ${webkitTextFillColor} ${webkitTextStroke} ${textShadow} ${fontSize} ${fontWeight} on ${backdropOf(element)}`;
}

// Contrast is over half of axe's work, so it is measured once for each look of text. axe has no public way to wrap a rule.
const contrastRule = axe._audit.getRule("color-contrast");
const contrastCheck = axe._audit.checks["color-contrast"];
const [{ matches }, { evaluate }] = [contrastRule, contrastCheck];
contrastRule.matches = (element, ...rest) => !passed.has(textLookOf(element)) && matches(element, ...rest);
contrastCheck.evaluate = function (element, ...rest) {
  const look = textLookOf(element);
  if (passed.has(look)) return true;
  let ratio;
  const data = (details) => {
    ratio = details.contrastRatio;
    this.data(details);
  };
  const result = evaluate.call({ ...this, data }, element, ...rest);
  // Hidden text passes too, without being measured.
  if (result === true && ratio) passed.add(look);
  return result;
};

/** For a link of the bars that most screens share, a description that is the same on each of them. Otherwise null. */
function sharedLinkOf(control) {
  const bar = control.closest("header.top, nav");
  return bar && `${bar.classList} ${bar.ariaLabel}: ${shapeOf(control)} ${control.textContent.replace(/\s+/g, " ")}`;
}

function onTab(event) {
  const { target } = event;
  if (target === tabbing.last) return event.preventDefault();
  if (target === tabbing.first) return;
  tabbing.unreached.delete(stopOf(target));
  const ring = outlined(target);
  if (!ring) tabbing.faults.add(`no visible focus: ${described(target)}`);
  else if (!isInSight(ring)) tabbing.faults.add(`focused out of sight: ${described(target)}`);
  else if (sharedLinkOf(target)) passed.add(sharedLinkOf(target));
}

// A page that polls must not change under axe or the keyboard.
document.addEventListener("htmx:beforeSwap", (event) => inspection.isUnderWay && event.preventDefault());

window.inspection = {
  isUnderWay: false,

  /** Takes the lines that `end` returned for the screen before. */
  begin(lines) {
    this.isUnderWay = true;
    passed = new Set(lines.split("\n"));
    skipped = repeatedRows();
    for (const row of skipped) row.inert = true;
  },

  end() {
    this.isUnderWay = false;
    for (const row of skipped) row.inert = false;
    return [...passed].join("\n");
  },

  async violations(runOnly) {
    // Of WCAG 2.2 AA, axe leaves only the size of targets off by default.
    const options = runOnly ? { runOnly } : { rules: { "target-size": { enabled: true } } };
    backdrops = new Map();
    // A control that happens to be half scrolled under a sticky bar would count as too small.
    const bars = document.querySelectorAll(".many-bar, .annotator-foot");
    for (const bar of bars) bar.style.position = "static";
    const { violations } = await axe.run({ ...options, preload: false, selectors: false, resultTypes: ["violations"] });
    for (const bar of bars) bar.style.position = "";
    return violations.map(({ id, nodes }) => `${id} (${nodes.length}): ${nodes[0].html.slice(0, 160)}`);
  },

  overflow() {
    const boxes = [document.documentElement, ...document.querySelectorAll("dialog[open]")];
    return boxes.filter((box) => box.scrollWidth > box.clientWidth).map((box) => {
      const edge = box.getBoundingClientRect().right;
      const culprit = [...box.querySelectorAll(":not(.scroll *)")].findLast((each) => each.getBoundingClientRect().right > edge);
      return `${box.localName} scrolls sideways: ${described(culprit ?? box)}`;
    });
  },

  /** Puts a stop before the first control and one after the last, and returns how many lie between. */
  startTabbing() {
    const scope = document.querySelector("dialog:modal") ?? document.body;
    const known = [...scope.querySelectorAll("a[href]")].filter((each) => !each.inert && passed.has(sharedLinkOf(each)) && each.tabIndex === 0);
    for (const each of known) each.inert = true;
    const controls = [...scope.querySelectorAll(CONTROLS)].filter((each) => !each.disabled && !each.closest("[inert]") && each.checkVisibility({ visibilityProperty: true }));
    const [first, last] = [0, 1].map(() => Object.assign(document.createElement("span"), { tabIndex: 0 }));
    for (const stop of [first, last]) stop.style.position = "fixed";
    tabbing = { first, last, known, before: document.activeElement, unreached: new Set(controls.map(stopOf)), faults: new Set() };
    scope.prepend(first);
    scope.append(last);
    // Painting a frame after each key would be wasted. This changes no layout, and no control's own style.
    document.documentElement.style.opacity = 0;
    addEventListener("keydown", onTab, true);
    first.focus();
    return tabbing.unreached.size;
  },

  hasReachedTheEnd: () => document.activeElement === tabbing.last,

  stopTabbing() {
    const { first, last, known, before, unreached, faults } = tabbing;
    if (!this.hasReachedTheEnd()) faults.add(`Tab is trapped at ${described(document.activeElement)}`);
    else for (const each of unreached) if (each.isConnected) faults.add(`not reached by Tab: ${described(each)}`);
    removeEventListener("keydown", onTab, true);
    document.documentElement.style.opacity = "";
    for (const each of known) each.inert = false;
    first.remove();
    last.remove();
    before.focus({ preventScroll: true });
    scrollTo(0, 0);
    return [...faults];
  },
};
