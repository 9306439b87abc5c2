// Sends a form once, and never lets typed text go without a warning.
import { holdsUnsavedText, renewToken } from "./forms.js";
import { isLive, sendInPlace } from "./live.js";
import { ask } from "./requests.js";

// If the page is still here after so long, the person has stopped the request or chosen to stay.
const LEAVING_MS = 10_000;

// The form that is taking the browser to its answer.
let leaving = null;

function stay() {
  if (leaving) leaving.ariaBusy = null;
  leaving = null;
}

function leaveBy(form, submitter) {
  leaving = form;
  form.requestSubmit(submitter);
  form.ariaBusy = "true";
  setTimeout(stay, LEAVING_MS);
}

async function send(form, submitter) {
  form.ariaBusy = "true";
  if (isLive(form)) {
    await sendInPlace(form, submitter).finally(() => (form.ariaBusy = null));
    return;
  }
  // A login page or an error page in answer would take the typed text with it.
  const isReachable = await ask({ method: "HEAD" });
  form.ariaBusy = null;
  renewToken(form);
  if (isReachable) leaveBy(form, submitter);
}

document.getElementById("content").addEventListener("submit", (event) => {
  const form = event.target;
  if (form.method !== "post" || (form === leaving && !form.ariaBusy)) return;
  renewToken(form);
  // Browsers open a new tab only straight after a click.
  if (form.target) return;
  event.preventDefault();
  if (!form.ariaBusy && (!form.dataset.confirm || confirm(form.dataset.confirm))) send(form, event.submitter);
});

// Back can bring the page back just as it was left.
addEventListener("pageshow", stay);

addEventListener("beforeunload", (event) => {
  if ([...document.forms].some((form) => form !== leaving && holdsUnsavedText(form))) event.preventDefault();
});
