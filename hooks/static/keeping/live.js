// Keeps the part of a page that has the id "live" up to date, and sends its forms without a reload.
import { isEdited } from "./forms.js";
import { ask } from "./requests.js";
import { Idiomorph } from "./vendor/idiomorph-0.8.0/idiomorph.esm.js";

const POLL_MS = 1500;
const SUCCESS_SHOWN_MS = 6000;

const live = document.getElementById("live");
const messages = document.getElementById("messages");
// An answer to a poll is out of date if a form's answer has come meanwhile.
let formsAnswered = 0;

export const isLive = (form) => Boolean(live?.contains(form)) && !("leaves" in form.dataset);

const parse = (text) => new DOMParser().parseFromString(text, "text/html");

// A link or a recap is in one answer only, and stays for as long as later answers have an empty place for it.
const isShownOnce = (node, fresh) => node.id === fresh.id && fresh.matches?.(".once:empty");

// Forms that are being filled in or sent stay as they are, with the version that they began from.
function update(page, sent = null) {
  const kept = [...live.querySelectorAll("form")].filter((form) => form !== sent && (form.ariaBusy || isEdited(form)));
  Idiomorph.morph(live, page.getElementById("live"), {
    callbacks: {
      beforeNodeMorphed: (node, fresh) => !kept.includes(node) && !isShownOnce(node, fresh),
      beforeNodeRemoved: (node) => !kept.some((part) => node.contains(part)),
      beforeAttributeUpdated: (name) => name !== "open",
    },
  });
  document.title = page.title;
}

function fadeSuccesses() {
  const successes = messages.querySelectorAll(".success");
  setTimeout(() => successes.forEach((message) => message.remove()), SUCCESS_SHOWN_MS);
}

export async function sendInPlace(form, submitter) {
  const answer = await ask({ method: "POST", body: new FormData(form, submitter) });
  if (!answer) return;
  formsAnswered += 1;
  const page = parse(answer.text);
  const isRefused = Boolean(page.querySelector("#messages > .error"));
  messages.replaceChildren(...page.getElementById("messages").children);
  fadeSuccesses();
  if (!isRefused) {
    form.reset();
    form.closest("details[data-closes]")?.removeAttribute("open");
  }
  // Where a refused form's row has gone, the form stays so that its text can be copied.
  const keepsText = isRefused && form.querySelector("textarea") && !page.getElementById(form.id);
  const shownOnce = page.querySelector(".once:not(:empty)")?.id;
  update(page, keepsText ? null : form);
  if (shownOnce) document.getElementById(shownOnce).scrollIntoView({ block: "nearest" });
}

async function poll() {
  const before = formsAnswered;
  const answer = await ask({ headers: { "If-None-Match": `"${live.dataset.version}"` } });
  if (answer?.status === 200 && before === formsAnswered) update(parse(answer.text));
}

async function follow() {
  try {
    if (!document.hidden) await poll();
  } finally {
    setTimeout(follow, POLL_MS);
  }
}

fadeSuccesses();
if (live?.dataset.version) setTimeout(follow, POLL_MS);
