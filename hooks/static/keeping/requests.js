// Asking the server without leaving the page, and saying why when that fails.

const messages = document.getElementById("messages");
const troubles = document.getElementById("troubles").content;
const BY_STATUS = { 403: "signed-out", 404: "gone", 413: "too-large" };

function troubleWith(response) {
  if (!response) return "offline";
  // The admin sends whoever is not logged in to its login page.
  if (new URL(response.url).pathname !== location.pathname) return "signed-out";
  return response.status < 400 ? null : (BY_STATUS[response.status] ?? "failed");
}

function showTrouble(name) {
  const shown = messages.querySelector("[data-trouble]");
  if (shown?.dataset.trouble === name) return;
  shown?.remove();
  if (name) messages.prepend(troubles.querySelector(`[data-trouble=${name}]`).cloneNode(true));
}

// Gives the answer from this page's own address, or else shows the trouble and gives null.
export async function ask(options) {
  let response, text;
  try {
    response = await fetch(location.href, { cache: "no-store", ...options });
    text = await response.text();
  } catch {
    response = null;
  }
  const trouble = troubleWith(response);
  showTrouble(trouble);
  return trouble ? null : { status: response.status, text };
}
