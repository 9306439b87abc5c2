// The water follows the game clock, so the deadline holds whatever the Keeper remembers.
const START = Date.UTC(1927, 10, 4, 21, 0);
const MINUTES_PER_FOOT = 30;
const DROWNING_DEPTH = 6;

on("clock_advanced", ({ to }) => {
  const face = /^(\d{4})-(\d\d)-(\d\d) (\d\d):(\d\d)/.exec(to);
  if (!face || getvar("effie_safe")) return;
  const [year, month, day, hour, minute] = face.slice(1).map(Number);
  const minutes = (Date.UTC(year, month - 1, day, hour, minute) - START) / 60_000;
  setvar("water", Math.floor(minutes / MINUTES_PER_FOOT));
});

on("turn_start", () => {
  if (getvar("effie_safe")) return;
  const water = getvar("water");
  inject(
    water >= DROWNING_DEPTH
      ? "Midnight has come and the gallery is full. Unless you already have, play the ending for midnight now."
      : `The gauge reads ${water} of ${DROWNING_DEPTH} feet. Play any event of the night whose time has come, ` +
          "and advance game_clock for what the investigators do.",
  );
});
