// The sidebar, and what other skills may use.

exportSystem(rules, { command, tool, Mistake, check, attack, changeHitPoints });

// It shows what follows from the sheet, so it is right however the sheet was filled.
on("render", ({ player }) => {
  if (player.role !== "player") return;
  const sheet = sheetOf(player);
  const stat = (label, value) => ({ kind: "stat", label, value });
  const modifiers = ABILITIES.map(([id, , , zh]) => `${t(id.toUpperCase(), zh)} ${signed(modifierOf(sheet[id]))}`);
  const trained = [...SAVES, ...SKILLS]
    .filter((row) => bonusOf(sheet, row) !== modifierOf(sheet[row[1]]))
    .map((row) => `${labelOf(row)} ${signed(bonusOf(sheet, row))}`);
  const state = standing(sheet) ?? listed(conditionsOf(sheet).map(labelOf));
  const slots = slotsLeft(sheet).join("/");
  const blocks = _.compact([
    { kind: "meter", label: t("Hit points", "生命值"), value: sheet.hp, min: 0, max: Math.max(sheet.hp_max, sheet.hp) },
    state && { kind: "badge", tone: "danger", label: state },
    stat(t("Proficiency bonus", "熟练加值"), signed(proficiencyOf(sheet))),
    stat(t("Passive Perception", "被动察觉"), 10 + bonusOf(sheet, _.find(SKILLS, { 0: "perception" }))),
    slots && stat(t("Spell slots left", "剩余法术位"), slots),
    { kind: "text", text: modifiers.join(" · ") },
    trained.length > 0 && { kind: "text", text: trained.join(" · ") },
  ]);
  emitUI(blocks, { panel: "sidebar", id: "adventurer" });
});
