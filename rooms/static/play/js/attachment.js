import { byId } from "./dom.js";

/** The card that waits above the message box to be imported, picked with the button or dropped on the page. */
export class Attachment {
  #upload;
  #tray = byId("attachment");
  file = null;

  /** `upload` sends a command with the file, and resolves to whether it was accepted. */
  constructor(upload) {
    this.#upload = upload;
    const picker = byId("file");
    byId("attach").addEventListener("click", () => picker.click());
    picker.addEventListener("change", () => {
      this.#hold(picker.files[0]);
      // Otherwise picking the same file again would be no change.
      picker.value = "";
    });
    byId("detach").addEventListener("click", () => this.#hold(null));
    byId("import-character").addEventListener("click", () => this.send(`.import ${this.file.name}`));
    byId("import-world").addEventListener("click", () => this.send(`.import ${this.file.name} world`));
    this.#acceptDrops();
  }

  async send(command) {
    const file = this.file;
    this.#tray.inert = true;
    const accepted = await this.#upload(command, file);
    this.#tray.inert = false;
    if (accepted && file === this.file) this.#hold(null);
    else byId("input").focus();
    return accepted;
  }

  #hold(file) {
    this.file = file;
    this.#tray.hidden = !file;
    byId("attachment-name").textContent = file?.name;
    byId(file ? "import-character" : "input").focus();
  }

  #acceptDrops() {
    const table = byId("table");
    const withFiles = (name, listener) =>
      table.addEventListener(name, (event) => {
        if (!event.dataTransfer.types.includes("Files")) return;
        event.preventDefault();
        table.classList.toggle("dropping", name === "dragover");
        listener?.(event);
      });
    withFiles("dragover");
    withFiles("dragleave");
    withFiles("drop", ({ dataTransfer }) => this.#hold(dataTransfer.files[0]));
  }
}
