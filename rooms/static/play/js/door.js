// What stands before the table: a message, or the form on which a newcomer picks a name.
import { Refusal, takeSeat } from "./api.js";
import { byId } from "./dom.js";
import { inBrowser } from "./storage.js";
import { fill } from "./text.js";

const lastSeat = inBrowser("seat");

export function showDoor(message) {
  byId("table").hidden = true;
  byId("door").hidden = false;
  byId("door-message").textContent = message;
}

export function showTable(key, name) {
  lastSeat.write({ key, name });
  byId("door").hidden = true;
  byId("table").hidden = false;
}

export function askForLink() {
  showDoor(gettext("To take a seat, open the link that your keeper sent you."));
  offerReturn(lastSeat);
}

export function askForName(link) {
  const taken = inBrowser(`link:${link}`);
  const form = byId("newcomer");
  const button = form.querySelector("button");
  offerReturn(taken);
  form.hidden = false;
  byId("name").focus();
  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    button.disabled = true;
    try {
      const { key, name } = await takeSeat(link, byId("name").value);
      taken.write({ key, name });
      location.replace(fragmentFor(key));
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      showDoor(error.message);
      button.disabled = false;
    }
  });
}

function offerReturn(remembered) {
  const seat = remembered.read(null);
  if (!seat) return;
  const textContent = fill(gettext("Continue as %(name)s"), seat);
  Object.assign(byId("return"), { hidden: false, href: fragmentFor(seat.key), textContent });
}

const fragmentFor = (key) => `#${new URLSearchParams({ key })}`;
