const FIRST_RETRY_MS = 400;
const LONGEST_RETRY_MS = 10_000;
const PING_MS = 15_000;
const PATIENCE_MS = 10_000;

/**
 * A seat's websocket, which reopens itself and resumes after the last frame that it delivered.
 * `onStatus` gets true once a join has caught up, and false when the link is lost.
 */
export class Connection {
  #key;
  #onFrame;
  #onStatus;
  #socket = null;
  #listeners = null;
  #welcome = null;
  #after = null;
  #failures = 0;
  #retry = null;
  #deadline = null;
  #refused = false;
  isLive = false;

  constructor(key, { onFrame, onStatus }) {
    this.#key = key;
    this.#onFrame = onFrame;
    this.#onStatus = onStatus;
    setInterval(() => this.isLive && this.#check(), PING_MS);
    addEventListener("online", () => this.#check());
    addEventListener("offline", () => this.#check());
    document.addEventListener("visibilitychange", () => document.hidden || this.#check());
    this.#open();
  }

  send(frame) {
    if (!this.isLive) return;
    this.#socket.send(JSON.stringify(frame));
    // A command may take a minute to answer, but a ping never does.
    this.#check();
  }

  #open() {
    clearTimeout(this.#retry);
    this.#socket = new WebSocket(`${location.origin.replace(/^http/, "ws")}/ws/`);
    this.#listeners = new AbortController();
    const listen = (name, listener) =>
      this.#socket.addEventListener(name, listener, { signal: this.#listeners.signal });
    const join = { type: "join", key: this.#key, ui: true, after: this.#after ?? undefined };
    listen("open", () => this.#socket.send(JSON.stringify(join)));
    listen("message", ({ data }) => this.#receive(JSON.parse(data)));
    listen("close", () => this.#drop());
    this.#expectAnswer();
  }

  #receive(frame) {
    this.#stopWaiting();
    if (frame.type === "error" && frame.code === "bad_key") this.#refused = true;
    if (frame.type === "welcome") {
      this.#welcome = frame;
      // A join that breaks off halfway through the transcript must start again.
      if (!frame.resumed) this.#after = null;
    } else if (frame.seq && (this.isLive || this.#after !== null)) {
      this.#after = Math.max(this.#after, frame.seq);
    }
    this.#onFrame(frame);
    if (frame.type === "state" && !this.isLive) {
      this.#after = Math.max(this.#after, this.#welcome.seq);
      this.#failures = 0;
      this.isLive = true;
      this.#onStatus(true);
    }
  }

  /** A sleeping phone's socket dies without closing, so only a missing answer gives it away. */
  #check() {
    if (this.isLive) {
      this.#socket.send(JSON.stringify({ type: "ping", t: Date.now() }));
      this.#expectAnswer();
    } else if (!this.#socket && !this.#refused) {
      this.#open();
    }
  }

  #expectAnswer() {
    this.#deadline ??= setTimeout(() => this.#drop(), PATIENCE_MS);
  }

  #stopWaiting() {
    clearTimeout(this.#deadline);
    this.#deadline = null;
  }

  #drop() {
    this.#stopWaiting();
    this.#listeners.abort();
    this.#socket.close();
    this.#socket = null;
    this.isLive = false;
    if (this.#refused) return;
    this.#onStatus(false);
    // The random share keeps a whole table from returning in the same instant.
    const delay = Math.min(FIRST_RETRY_MS * 2 ** this.#failures++, LONGEST_RETRY_MS);
    this.#retry = setTimeout(() => this.#open(), delay * (0.5 + Math.random() / 2));
  }
}
