// Small helpers for the document. Text only ever goes in as text.

/** @param {string} id */
export function byId(id) {
  const found = document.getElementById(id);
  if (!found) throw new Error(`the page has no #${id}`);
  return found;
}

/**
 * Leaves unchanged text alone, so that it can be selected and is not announced again.
 * @param {string} id
 * @param {string} text
 */
export function setText(id, text) {
  if (byId(id).textContent !== text) byId(id).textContent = text;
}

/**
 * @param {string} tag
 * @param {(Node | string)[]} children
 */
export function element(tag, children = [], className = "") {
  const made = Object.assign(document.createElement(tag), { className });
  made.append(...children);
  return made;
}

/**
 * The number chosen in a `<select>`.
 * @param {string} id
 */
export function chosen(id) {
  return Number(/** @type {HTMLSelectElement} */ (byId(id)).value);
}

/** The current theme's colours. */
export function theme() {
  const style = getComputedStyle(document.documentElement);
  const colour = (/** @type {string} */ name) => style.getPropertyValue(`--${name}`).trim();
  const trains = colour("trains").split(" ");
  return {
    text: colour("text"),
    muted: colour("muted"),
    line: colour("line"),
    fault: colour("fault"),
    /** @param {import("./types.js").Train} train */
    ofTrain: (train) => (train.latest.interference ? colour("muted") : trains[train.number % trains.length]),
  };
}
