// Where each message stands. The order depends only on which messages are loaded, never on how they arrived.

/** A `ui` frame's `id` is the script's name for its region. */
export const idOf = (frame) => (frame.type === "ui" ? frame.message_id : frame.id);

/** An edit has a new `seq`, and keeps its old `place`. */
export const placeOf = (frame) => frame.place ?? frame.seq;

/** Gives the story's lines from first to last, each `{key, frame}`. */
export function arrange(frames) {
  const lines = [];
  const linesByRegion = new Map();
  const noticesByInput = new Map();
  for (const frame of frames.toSorted((a, b) => placeOf(a) - placeOf(b))) {
    const replaced = frame.type === "ui" && frame.replace && linesByRegion.get(regionOf(frame));
    const line = { key: idOf(frame), frame };
    if (replaced) {
      replaced.frame = frame;
    } else if (noticesByInput.has(frame.under)) {
      noticesByInput.get(frame.under).push(line);
    } else {
      const notices = [];
      lines.push([line], notices);
      noticesByInput.set(line.key, notices);
      if (frame.type === "ui" && frame.id) linesByRegion.set(regionOf(frame), line);
    }
  }
  return lines.flat();
}

/** A keeper sees every player's private copy of a region, and one must not cover another. */
const regionOf = ({ id, to }) => JSON.stringify([id, to]);
