// Small comforts for the admin's pages. Each form works without them.

const PLACE = `place:${location.pathname}`;

// The room page is long, and each of its forms reloads it.
if (document.body.matches(".room")) {
  const place = sessionStorage.getItem(PLACE);
  sessionStorage.removeItem(PLACE);
  if (place) scrollTo(0, Number(place));
  // A reload must not send the last form again.
  history.replaceState(null, "", location.pathname + location.search);
}

addEventListener("submit", (event) => {
  const form = event.target;
  if (form.dataset.confirm && !confirm(form.dataset.confirm)) event.preventDefault();
  else if (form.method === "post") sessionStorage.setItem(PLACE, scrollY);
});

addEventListener("keydown", (event) => {
  if (event.key === "Enter" && !event.shiftKey && !event.isComposing && event.target.matches(".inline textarea")) {
    event.preventDefault();
    event.target.form.querySelector("button").click();
  }
});

addEventListener("click", ({ target }) => {
  if (target.matches(".messagelist li") && getSelection().isCollapsed) target.remove();
  if (target.dataset.copy) {
    document.getElementById(target.dataset.copy).select();
    // The Clipboard API is withheld from a server that is reached over plain HTTP.
    document.execCommand("copy");
  }
});
