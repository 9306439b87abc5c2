// For each container, its children by key, with the version that each was built from.
const drawn = new WeakMap();
const CONTROLS = "a, button, input, select, summary";

/**
 * Makes a container show `parts`, each `{key, version, build}`, and returns their elements.
 * A part whose version stays the same is left alone, so that a selection or half-typed value in it survives.
 */
export function redraw(container, parts) {
  const before = drawn.get(container) ?? new Map();
  const after = new Map();
  for (const { key, version, build } of parts) {
    const old = before.get(key);
    const element = old && old.version === version ? old.element : build();
    if (old && old.element !== element) replace(old.element, element);
    after.set(key, { version, element });
  }
  for (const [key, { element }] of before) if (!after.has(key)) element.remove();
  const elements = [...after.values()].map(({ element }) => element);
  let next = container.firstElementChild;
  for (const element of elements) {
    if (element === next) next = next.nextElementSibling;
    else container.insertBefore(element, next);
  }
  drawn.set(container, after);
  return elements;
}

/** A part that is built again whenever `data` changes. */
export const part = (key, data, build) => ({ key, version: JSON.stringify([data]), build: () => build(data) });

/** Meters move on from where they stood, and the keyboard keeps its place. */
function replace(old, fresh) {
  const levelOf = (bar) => [bar.ariaLabel, bar.style.getPropertyValue("--level")];
  const levels = new Map([...old.querySelectorAll(".bar")].map(levelOf));
  const focused = [...old.querySelectorAll(CONTROLS)].indexOf(document.activeElement);
  old.replaceWith(fresh);
  for (const bar of fresh.querySelectorAll(".bar")) {
    bar.style.setProperty("--earlier-level", levels.get(bar.ariaLabel) ?? "");
  }
  const controls = [...fresh.querySelectorAll(CONTROLS)];
  if (focused >= 0) (controls[focused] ?? controls.at(-1))?.focus({ preventScroll: true });
}
