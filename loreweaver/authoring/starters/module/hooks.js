defineVariable("hours_left", { kind: "number", minimum: 0, default: 3, visibility: "keeper", writers: "hooks" });

on("clock_advanced", ({ minutes }) => decvar("hours_left", minutes / 60));

on("turn_start", () => {
  if (getvar("hours_left") === 0) inject("It is midnight, and the cellar is flooding.");
});
