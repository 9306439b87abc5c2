// What happens by itself: reminders for the AI Keeper, and the sidebar. And what other skills may use.

exportSystem(rules, {
  command,
  tool,
  Mistake,
  findSkill: skillToRoll,
  check: (who, skill, options) => check(who, _.isString(skill) ? skillToRoll(who, skill) : skill, options),
  checkSanity,
  attack,
  changeHitPoints,
  degrees: { FUMBLE, FAILURE, SUCCESS, HARD, EXTREME, CRITICAL },
});

on("turn_start", () => {
  const reminders = party.flatMap((member) => {
    const sheet = sheetOf(member);
    if (isDying(sheet)) return `${member.name} is dying: roll CON for them each round, until First Aid succeeds.`;
    return sheet.stabilised ? `${member.name} is only stabilised: roll CON each hour, until Medicine succeeds.` : [];
  });
  if (reminders.length) inject(reminders.join("\n"));
});

// It shows what follows from the sheet, so it is right however the sheet was filled.
on("render", ({ player }) => {
  const sheet = sheetOf(player);
  const meter = (label, value, most) => most > 0 && { kind: "meter", label, value, min: 0, max: Math.max(most, value) };
  const stat = (label, value) => ({ kind: "stat", label, value });
  const ticked = _.map(tickedSkills(player), "label");
  const blocks = _.compact([
    meter(t("Hit points", "生命值"), sheet.hp, sheet.hp_max),
    meter(t("Magic points", "魔法值"), sheet.mp, Math.floor(sheet.pow / 5)),
    sheet.str > 0 && sheet.siz > 0 && stat(t("Damage bonus", "伤害加值"), damageBonus(sheet) || "0"),
    ...statesOf(sheet).map((label) => ({ kind: "badge", tone: "danger", label })),
    ticked.length > 0 && stat(t("Ticked for .en", "成长标记（.en）"), listed(ticked)),
    player.role === "player" && isEmpty(sheet) && offerToRoll(),
  ]);
  emitUI(blocks, { panel: "sidebar", id: "investigator" });
});

function statesOf(sheet) {
  if (sheet.dead) return [t("Dead", "死亡")];
  if (isDying(sheet)) return [t("Dying", "濒死")];
  return _.compact([
    sheet.stabilised && t("Needs Medicine", "需要医学救治"),
    sheet.major_wound && t("Major wound", "重伤"),
    isDown(sheet) && t("Unconscious", "昏迷"),
    sheet.insane && t("Indefinite insanity", "不定性疯狂"),
  ]);
}

function offerToRoll() {
  return {
    kind: "choices",
    prompt: t(
      "Your sheet is empty. Paste one after .st, or roll.",
      "人物卡还是空的。可以在 .st 后粘贴，也可以掷骰生成。",
    ),
    options: [{ id: "next", label: t("Roll an investigator", "生成调查员"), input: ".coc" }],
  };
}
