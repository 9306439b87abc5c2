// Loaded by itself, before the first paint, so that a chosen theme never flashes the other.
import { inBrowser } from "./storage.js";

const root = document.documentElement;
const chosen = inBrowser("theme");
const prefersDark = matchMedia("(prefers-color-scheme: dark)");

root.dataset.theme = chosen.read("");

document.getElementById("switch-theme").addEventListener("click", () => {
  const system = prefersDark.matches ? "dark" : "light";
  const next = (root.dataset.theme || system) === "dark" ? "light" : "dark";
  // Switching back to the system's theme follows the system again.
  root.dataset.theme = next === system ? "" : next;
  chosen.write(root.dataset.theme);
});
