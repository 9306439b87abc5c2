// The browser keeps only preferences, the draft and unsent inputs. All else comes from the server.

/** A value that outlives the tab. If the browser blocks its storage or runs out of it, it lasts as long as the page. */
export function inBrowser(name) {
  const key = `loreweaver:${name}`;
  let unsaved;
  return {
    read(fallback) {
      try {
        return unsaved ?? JSON.parse(localStorage.getItem(key)) ?? fallback;
      } catch {
        return fallback;
      }
    },
    write(value) {
      try {
        localStorage.setItem(key, JSON.stringify(value));
        unsaved = undefined;
      } catch (error) {
        console.warn(error);
        unsaved = value;
      }
    },
    /** Calls `listener` when another tab writes it. */
    watch(listener) {
      addEventListener("storage", (event) => event.key === key && listener());
    },
  };
}
