// The players' commands.

// Picks the options out of "stealth adv +2 dc 15" or "dex 1d8 ac 13", in any order. `name` is what is left.
function readRoll(text) {
  // "2d6 + 3" and "1d8 +2d6" are each one amount, and "2d6 +3" is damage and a bonus to hit.
  let rest = text.toLowerCase().replace(/\s*([+-])(?:\s+|(?=\d*d\d))/g, "$1");
  const take = (pattern) => {
    const match = pattern.exec(rest);
    rest = rest.replace(pattern, " ");
    return match?.[1];
  };
  const target = Number(take(/(?<![a-z])(?:dc|ac|难度)\s*(\d{1,2})(?!\d)/) ?? 0);
  const damage = take(/(?<![a-z\d+-])(\d*d\d[\dd+-]*|\d{1,2}(?!\d))/);
  const bonus = take(/([+-]\d{1,2})(?![\dd])/);
  const advantage = take(/(\badv(?:antage)?\b|优势)/) && "advantage";
  const disadvantage = take(/(\bdis(?:adv|advantage)?\b|劣势)/) && "disadvantage";
  // Together they cancel out.
  const mode = only(_.compact([advantage, disadvantage])) ?? "normal";
  return { name: rest.trim(), target, damage, bonus: bonus && Number(bonus), mode };
}

const checkCommand =
  (rows) =>
  async ({ who, text, misuse }) => {
    const { name, target, damage, bonus, mode } = readRoll(text);
    if (!name || damage) throw misuse();
    return (await check(who, name, { rows, extra: bonus, mode, dc: target })).report;
  };

command(
  "check",
  {
    usage: [".check <skill or ability> [adv|dis] [+2] [dc 15]", ".check <技能或属性> [优势|劣势] [+2] [dc 15]"],
    help: ["Roll a check from your sheet.", "按人物卡检定。"],
  },
  checkCommand(CHECKS),
);

command(
  "rc",
  { usage: [".rc <skill or ability>", ".rc <技能或属性>"], help: ["The same as .check.", "同 .check。"] },
  checkCommand(CHECKS),
);

command(
  "save",
  {
    usage: [".save <ability> [adv|dis] [+2] [dc 15]", ".save <属性> [优势|劣势] [+2] [dc 15]"],
    help: ["Roll a saving throw from your sheet.", "按人物卡进行豁免。"],
  },
  checkCommand(SAVES),
);

const notCarried = (weapon) =>
  new Mistake(
    t(
      `The sheet has no weapon “${weapon}”. Add its damage, as in .attack ${weapon} 1d8, or keep it with .st ${weapon}=1d8.`,
      `人物卡上没有武器“${weapon}”。请写上伤害，如 .attack ${weapon} 1d8，或用 .st ${weapon}=1d8 录入。`,
    ),
  );

command(
  "attack",
  {
    usage: [
      ".attack [weapon | ability | +5] [damage] [adv|dis] [@name | ac 15]",
      ".attack [武器 | 属性 | +5] [伤害骰] [优势|劣势] [@名字 | ac 15]",
    ],
    help: [
      "Roll to hit and for damage, as in .attack dex 1d8 @Wolf or .attack +5 2d6+3.",
      "掷命中与伤害，如 .attack 敏捷 1d8 @狼，或 .attack +5 2d6+3。",
    ],
    hasTarget: true,
  },
  async ({ player, who, text, misuse }) => {
    const [named, words] = takeMention(player, text);
    // A keeper's ".attack @Ada dex 1d8" is Ada's attack.
    const isForNamed = player.role === "keeper" && who === player && text.startsWith("@");
    const [attacker, target] = isForNamed ? [named, undefined] : [who, named];
    if (target && !creatureOf(target) && player.role !== "keeper") {
      throw new Mistake(t("Only a keeper can attack a player's character.", "只有主持人可以攻击玩家的角色。"));
    }
    const { name, target: ac, damage, bonus, mode } = readRoll(words);
    const ability = name ? findRow(ABILITIES, name)?.[0] : undefined;
    const kind = damage && isDamageKind(name) ? name : "";
    const weapon = ability || kind ? "" : name;
    if (damage && diceIn(name)) throw misuse();
    if (weapon && !damage && !findWeapon(sheetOf(attacker), weapon)) throw notCarried(weapon);
    // A number with no ability or weapon is the whole bonus.
    const numbers = ability || weapon ? { extra: bonus } : { modifier: bonus };
    const typed = { damage: damage && `${damage} ${kind}`, isTyped: true };
    return (await attack(attacker, target, { weapon, ability, mode, ac, ...typed, ...numbers })).report;
  },
);

command(
  "inspiration",
  { help: ["Spend Inspiration to roll your last failure again.", "花费激励，重掷上一次失败。"] },
  async ({ who }) => (await useInspiration(who)).report,
);

command(
  "hp",
  {
    usage: [".hp -<damage> [kind] | +<healing>", ".hp -<伤害> [类型] | +<治疗>"],
    help: ["Take damage or heal, as in .hp -2d6 fire.", "受伤或治疗，如 .hp -2d6 火焰。"],
  },
  ({ who, text }) => changeHitPoints(who, text),
);

command(
  "ds",
  { usage: [".ds [adv|dis] [+2]", ".ds [优势|劣势] [+2]"], help: ["Roll a death saving throw.", "进行死亡豁免。"] },
  ({ who, text, misuse }) => {
    const { name, damage, mode, bonus } = readRoll(text);
    if (name || damage) throw misuse();
    return saveAgainstDeath(who, { mode, bonus });
  },
);

command(
  "cast",
  { usage: [".cast <level>", ".cast <环阶>"], help: ["Spend a spell slot.", "消耗一个法术位。"] },
  ({ who, text, misuse }) => {
    if (!/^\d(?!\d)/.test(text)) throw misuse();
    return castSpell(who, Number(text[0]));
  },
);

command(
  "rest",
  {
    usage: [".rest short [Hit Dice] | long", ".rest 短休 [生命骰数] | 长休"],
    help: ["Take a short rest and spend Hit Dice, or take a long one.", "短休并花费生命骰，或长休。"],
  },
  ({ who, text, misuse }) => {
    if (/^(long|长休?)$/i.test(text)) return takeLongRest(who);
    const short = /^(?:short|短休?) ?(\d{1,2})?$/i.exec(text);
    if (!short) throw misuse();
    return takeShortRest(who, Number(short[1] ?? 1));
  },
);

command("dnd", { help: ["Roll six ability scores.", "掷出六项属性值。"] }, async ({ player, text, misuse }) => {
  if (text) throw misuse();
  const scores = [];
  while (scores.length < ABILITIES.length) {
    scores.push((await roll("4d6kh3", { label: t("Ability score", "属性值"), to: player })).total);
  }
  scores.sort((first, second) => second - first);
  const example = ABILITIES.map(([id, , , zh], index) => t(`${id} `, zh) + scores[index]).join(" ");
  narrate(
    t(
      `You rolled ${scores.join(", ")}. Place them as you like, as in .st ${example}`,
      `你掷出了 ${scores.join("、")}。请自行分配，如 .st ${example}`,
    ),
    { to: player },
  );
});
