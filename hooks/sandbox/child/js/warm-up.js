// Not a room's script: a worker runs this while it waits, to touch the code that most turns use.
on("dice_rolled", ({ rolls }) => {
  incvar("a.b", _.sumBy(rolls, "total"));
  if (getvar("a.b") > 0) narrate(`${rolls.length} rolled.`);
  emitUI({ kind: "stat", label: "b", value: stat_data.a.b });
});
