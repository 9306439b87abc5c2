// A browser may block its storage or run out of it. Play goes on, and only the memory across a reload is lost.

function slot(area, name) {
  const key = `loreweaver:${name}`;
  return {
    read(fallback) {
      try {
        return JSON.parse(window[area].getItem(key)) ?? fallback;
      } catch {
        return fallback;
      }
    },
    write(value) {
      try {
        window[area].setItem(key, JSON.stringify(value));
      } catch (error) {
        console.warn(error);
      }
    },
  };
}

export const inBrowser = (name) => slot("localStorage", name);
export const inTab = (name) => slot("sessionStorage", name);
