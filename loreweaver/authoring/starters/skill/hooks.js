on("dice_rolled", (event) => {
  const fumbles = event.rolls.filter((roll) => roll.outcome === "fumble");
  if (fumbles.length === 0) return;

  const dread = incvar("dread", fumbles.length);
  narrate("Something stirs in the dark.");
  emitUI({ kind: "meter", label: "Dread", value: dread, min: 0, max: 5 }, { panel: "sidebar", id: "dread" });
});
