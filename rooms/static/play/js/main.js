import { askForLink, askForName } from "./door.js";
import { Table } from "./table.js";

// Keys travel in the fragment, which browsers send to no server.
const link = new URLSearchParams(location.hash.slice(1));
addEventListener("hashchange", () => location.reload());

if (link.get("key")) new Table(link.get("key"));
else if (link.get("room")) askForName(link.get("room"));
else askForLink();
