import { Activity } from "./activity.js";
import { announce } from "./announcer.js";
import { Refusal, RoomApi } from "./api.js";
import { Composer } from "./composer.js";
import { Connection } from "./connection.js";
import { describeRoll } from "./dice.js";
import { byId, el } from "./dom.js";
import { showDoor, showTable } from "./door.js";
import { History } from "./history.js";
import { Outbox } from "./outbox.js";
import { drawState } from "./panel.js";
import { LatestInline, Sidebar } from "./regions.js";
import { Scroll } from "./scroll.js";
import { Story } from "./story.js";

/** One seat at the table: hands each frame to the part of the page that shows it. */
export class Table {
  #scroll = new Scroll();
  #story = new Story((input) => this.#send(input));
  #history = new History(this.#story, this.#scroll, (seq) => this.#ask(this.#api.framesBefore(seq)));
  #activity = new Activity();
  #key;
  #api;
  #composer;
  #connection;
  #outbox;
  #sidebar;
  #latestInline;
  #welcome;
  #portrait;
  // Why the server turned the latest join away, if it said.
  #joinRefusal = null;

  #handlers = {
    welcome: (frame) => this.#sitDown(frame),
    narrative: (frame) => this.#tell(frame),
    dice: (frame) => this.#tell(frame),
    system: (frame) => this.#tell(frame),
    narrative_delta: (frame) => {
      this.#story.stream(frame, this.#portrait);
      this.#scroll.noteNews();
    },
    ui: (frame) => this.#showBlocks(frame),
    retract: (frame) => this.#story.retract(frame),
    presence: (frame) => this.#activity.notePresence(frame, this.#welcome.you.id),
    turn_status: (frame) => {
      if (frame.status === "idle") this.#story.endTurn();
      this.#activity.noteStatus(frame);
    },
    state: (frame) => {
      this.#portrait = frame.portrait;
      this.#activity.reset(frame);
      drawState(frame);
    },
    ack: ({ id }) => this.#outbox.settle(id),
    error: (frame) => this.#refuse(frame),
  };

  constructor(key) {
    this.#key = key;
    this.#sidebar = new Sidebar(key, (input) => this.#send(input));
    this.#latestInline = new LatestInline(key);
    this.#outbox = new Outbox(key, (frame) => this.#connection.send(frame));
    this.#composer = new Composer(key, {
      send: (text) => this.#send(text),
      upload: (text, file) => this.#upload(text, file),
      warn: (text) => this.#notify("warn", text),
    });
    byId("download").addEventListener("click", () => this.#download());
    showDoor(gettext("Finding your seat…"));
    this.#connection = new Connection(key, {
      onFrame: (frame) => this.#scroll.changing(() => this.#handlers[frame.type]?.(frame)),
      onStatus: (isLive) => (isLive ? this.#catchUp() : this.#loseLink()),
    });
  }

  #sitDown(welcome) {
    const url = new URL(location);
    if (welcome.locale !== document.documentElement.dataset.locale) {
      url.searchParams.set("lang", welcome.locale);
      location.replace(url);
    }
    this.#welcome = welcome;
    this.#api = new RoomApi(welcome.room_id, this.#key);
    this.#composer.seat(welcome);
    document.title = `${welcome.room} · Loreweaver`;
    byId("room-name").textContent = welcome.room;
    if (welcome.resumed) {
      // The server sends the running turn again from its start.
      this.#story.dropProvisional();
    } else {
      this.#story.clear();
      this.#history.hasEarlier = welcome.has_earlier;
    }
  }

  #catchUp() {
    showTable(this.#key, this.#welcome.you.name);
    byId("connection").textContent = "";
    if (!this.#welcome.resumed) {
      for (const frame of this.#latestInline.of(this.#story.lastTurn)) this.#story.addRegion(frame);
      if (this.#story.hasBegun) this.#scroll.toEnd();
      else this.#scroll.toStart();
    }
    this.#outbox.resend();
  }

  #loseLink() {
    const message = this.#joinRefusal ?? gettext("The connection is lost. Reconnecting…");
    this.#joinRefusal = null;
    byId("connection").textContent = message;
    byId("door-message").textContent = message;
  }

  #tell(frame) {
    const line = this.#story.add(frame);
    if (frame.speaker === "player" && this.#connection.isLive) this.#activity.noteInput(frame);
    if (!line || !(this.#connection.isLive || this.#welcome.resumed)) return;
    this.#scroll.noteNews();
    announce(frame.type === "dice" ? describeRoll(frame) : line.innerText);
  }

  #showBlocks(frame) {
    if (frame.panel === "sidebar") {
      this.#sidebar.show(frame);
      return;
    }
    // Folding moves the text, which must not happen under a reader who has scrolled back.
    if (this.#scroll.isFollowing) this.#story.foldChoicesBefore(frame.turn);
    this.#story.addRegion(frame);
    this.#latestInline.remember(frame);
  }

  #refuse({ code, message, id }) {
    if (code === "bad_key") {
      showDoor(gettext("This link no longer opens a seat. Ask your keeper for a new one."));
      return;
    }
    const text = this.#outbox.settle(id);
    if (text) this.#composer.giveBack(text);
    if (this.#connection.isLive) this.#notify("warn", message);
    else this.#joinRefusal = message;
  }

  #send(text) {
    this.#outbox.add(text);
    this.#showStory();
  }

  async #upload(text, file) {
    const answer = await this.#ask(this.#api.command(text, file));
    if (!answer) return false;
    this.#notify("info", answer.message);
    for (const warning of answer.warnings) this.#notify("warn", warning);
    this.#showStory();
    return true;
  }

  async #download() {
    const file = await this.#ask(this.#api.transcriptFile());
    if (!file) return;
    const href = URL.createObjectURL(file);
    el("a", { href, download: `${this.#welcome.room}.md` }).click();
    URL.revokeObjectURL(href);
  }

  /** Waits for a REST call. A refusal is shown, and gives nothing. */
  async #ask(request) {
    try {
      return await request;
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      this.#notify("warn", error.message);
      this.#showStory();
      return null;
    }
  }

  #notify(level, text) {
    this.#tell({ type: "system", level, text });
  }

  #showStory() {
    byId("panel").togglePopover(false);
    this.#scroll.toEnd();
  }
}
