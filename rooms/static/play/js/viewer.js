import { byId } from "./dom.js";

const viewer = byId("viewer");
// The dialog has no padding, so only a click on its backdrop has it as the target.
viewer.addEventListener("click", ({ target }) => target === viewer && viewer.close());
byId("close-viewer").addEventListener("click", () => viewer.close());

export const closeViewer = () => viewer.close();

/** Shows a handout or a picture over the page. */
export function showLarge(title, nodes) {
  byId("viewer-title").textContent = title;
  byId("viewer-body").replaceChildren(...nodes);
  if (!viewer.open) viewer.showModal();
}
