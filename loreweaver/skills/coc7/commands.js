// The players' commands.

// ---- Reading a check ----

const DIFFICULTIES = { hard: "hard", extreme: "extreme", 困难: "hard", 极难: "extreme", 极限: "extreme" };
const OPTION =
  /^(?:(hard|extreme)(?![a-z])|(困难|极难|极限)|(b|p|bonus|penalty|奖励骰?|惩罚骰?)([12])?(?![a-z\d]))\s*/i;

// Takes words such as "hard" and "b2" off the front of the text, and gives them with the rest. "b p" cancels out.
function takeOptions(text, options = {}) {
  const [whole, english, chinese, die, count = 1] = OPTION.exec(text) ?? [];
  if (!whole) return [options, text];
  const option = die
    ? { bonus: _.clamp((options.bonus ?? 0) + count * (/^[b奖]/i.test(die) ? 1 : -1), -2, 2) }
    : { difficulty: DIFFICULTIES[chinese ?? english.toLowerCase()] };
  return takeOptions(text.slice(whole.length), { ...options, ...option });
}

const CHECK = new RegExp(
  [
    /^((?:\b[bp][12]\b|\D)*?)[\s=]*/, // The words, which may hold "b2" but no other digit.
    /(?:(?<!\b[bdp])(\d{1,3})%?)?\s*/, // A value, which "d100" and "b3" are not.
    /([+-]\s*\d{1,3})?/, // A modifier.
    /(?:(?<=[\d%]\s*)(?!d\d)\s*([^\d\s#%+-].*))?$/, // After either, a reason.
  ]
    .map((part) => part.source)
    .join(""),
  "is",
);

// Reads "hard Spot Hidden", "b2 侦查60", "listen+10 at the door" and the like. Gives undefined if it cannot.
function readCheck(who, text, unnamed = "d100") {
  const [leading, rest] = takeOptions(text);
  const [, words, given, modifier = "0", afterNumbers = ""] = CHECK.exec(rest) ?? [];
  if (!words && !given) return undefined;

  const [name, afterName] = takeSkillName(who, words);
  const [middle, remark] = takeOptions(afterName, leading);
  const [options, reason] = takeOptions(afterNumbers, middle);
  const skill = skillToRoll(who, name || unnamed, given && Number(given));
  const value = Math.max(0, skill.value + Number(compact(modifier)));
  return { skill: { ...skill, value }, ...options, reason: `${remark} ${reason}`.trim() };
}

// Gives the most words that name a skill, and the rest. If none do, they are all the name.
function takeSkillName(who, text) {
  const words = text.split(/\s+|(?<=\S)(?=\()/);
  const counts = _.range(Math.min(words.length, 5), 0);
  // "Pilot (Boat) in fog" must not be read as a speciality of four words.
  const isSkill = (name) => !/[):].* /.test(name.replace(/: /, ":")) && findSkill(who, name);
  const count = counts.find((count) => isSkill(words.slice(0, count).join(" "))) ?? words.length;
  return [words.slice(0, count).join(" "), words.slice(count).join(" ")];
}

// ---- Checks ----

// `prefix` is "b" or "p" for the commands that bring a bonus or a penalty die.
function checkCommand({ prefix, hidden = false } = {}) {
  return async ({ player, who, text, misuse }) => {
    const [, dice = "", afterDice] = prefix ? /^([12](?!\d|#))?\s*(.*)/s.exec(text) : [, , text];
    const [, times = 1, asked] = /^(?:([1-9])#)?\s*(.*)/s.exec(afterDice);
    if (prefix && !asked) {
      const bonus = (dice || 1) * (prefix === "b" ? 1 : -1);
      return roll(percentileDice(bonus), { label: bonusName(bonus), actor: who.name });
    }
    const wanted = readCheck(who, prefix ? `${prefix}${dice} ${asked}` : asked);
    if (!wanted) throw misuse();
    const options = { ...wanted, patient: patientFor(wanted.skill), shown: hidden ? { to: player.id } : {} };
    for (let count = 0; count < times; count++) {
      const { report } = await check(who, wanted.skill, options);
      if (report) return report;
    }
  };
}

command(
  "ra",
  {
    usage: [".ra [hard|extreme] [b|b2|p|p2] <skill> [value]", ".ra [困难|极难] [b|b2|p|p2] <技能> [数值]"],
    help: [
      "Roll a check from your sheet. b is a bonus die, and p a penalty die.",
      "按人物卡检定。b 是奖励骰，p 是惩罚骰。",
    ],
  },
  checkCommand(),
);

// The short forms that dice bots have taught.
for (const [name, options, help] of [
  ["rc", {}, ["The same as .ra.", "同 .ra。"]],
  ["rah", { hidden: true }, ["A check that only you and the keepers see.", "暗中检定，只有你和主持人能看到。"]],
  ["rab", { prefix: "b" }, ["A check with a bonus die.", "带奖励骰的检定。"]],
  ["rap", { prefix: "p" }, ["A check with a penalty die.", "带惩罚骰的检定。"]],
  ["rb", { prefix: "b" }, ["The same as .rab.", "同 .rab。"]],
  ["rp", { prefix: "p" }, ["The same as .rap.", "同 .rap。"]],
]) {
  command(name, { usage: [`.${name} <skill> [value]`, `.${name} <技能> [数值]`], help }, checkCommand(options));
}

command(
  "rav",
  {
    usage: [".rav <skill> @<name> [their skill or value]", ".rav <技能> @<名字> [对方的技能或数值]"],
    help: [
      "An opposed check, as in .rav brawl @Bo dodge or .rav STR @Ghoul 80.",
      "对抗检定，如 .rav 斗殴 @小波 闪避，或 .rav 力量 @食尸鬼 80。",
    ],
    hasTarget: true,
  },
  async ({ player, who, text, misuse }) => {
    const [, ours, theirs] = /^([^@]+)@\s*(.+)$/s.exec(text) ?? [];
    const first = ours && readCheck(who, ours.trim());
    if (!first) throw misuse();
    // Anyone who has no sheet is a name and a number.
    const [, stranger, value] = /^(.+?)\s*(\d{1,3})$/.exec(theirs) ?? [];
    const people = knownTo(player);
    const isStranger = stranger && !namedFirst(theirs, people) && !findPerson(stranger.split(" ")[0], people);
    const [opponent, asked] = isStranger ? [{ name: stranger }, value] : takePerson(theirs, people);
    const isClosed = player.role !== "keeper";
    const second = readCheck({ ...opponent, isClosed }, asked || first.skill.label, first.skill.label);
    if (!second) throw misuse();
    const sides = [
      { who, ...first },
      { who: opponent, ...second, isPrivate: !second.skill.isGiven },
    ];
    return (await oppose(sides)).report;
  },
);

command(
  "push",
  { help: ["Try your last failed roll again, at a risk.", "孤注一掷：冒险重掷上一次失败的检定。"] },
  ({ who }) => push(who),
);

command(
  "luck",
  { help: ["Spend Luck to turn your last failure into a success.", "花费幸运，把上一次失败变为成功。"] },
  ({ who, text, misuse }) => {
    // ".luck 60" is more likely meant for .st, and must not spend anything.
    if (text) throw misuse();
    return spendLuck(who);
  },
);

// ---- Fights and wounds ----

const DEFENCE_WORDS = { dodge: /\bdodge\b|闪避/i, fight_back: /\bfight[ _]?back\b|反击/i, none: /\bnone\b|不防御/i };

command(
  "attack",
  {
    usage: [
      ".attack [b|p] [weapon] @<name> [dodge|fight back|none]",
      ".attack [b|p] [武器] @<名字> [闪避|反击|不防御]",
    ],
    help: ["Attack, as in .attack knife @Ghoul.", "攻击，如 .attack 小刀 @食尸鬼。"],
    hasTarget: true,
  },
  async ({ player, who, text, misuse }) => {
    const [target, words] = takeMention(player, text);
    if (!target) throw misuse();
    const defence = _.findKey(DEFENCE_WORDS, (pattern) => pattern.test(words));
    if (player.role !== "keeper" && (defence || !creatureOf(target))) {
      throw new Mistake(
        t(
          "Only a keeper can choose a defence, or attack an investigator.",
          "只有主持人可以指定防御方式，或攻击调查员。",
        ),
      );
    }
    const [{ bonus, difficulty }, weapon] = takeOptions(words.replace(DEFENCE_WORDS[defence] ?? "", "").trim());
    // What .ra would read in "hard knife", "knife b" or "knife 60" must not be ignored in silence.
    const isCarried = namesOn(sheetOf(who)).some((name) => keyOf(name) === keyOf(weapon));
    if (difficulty || (!isCarried && /(^|[^+-] )([bp][12]?|\d+)$/i.test(weapon))) throw misuse();
    return (await attack(who, target, { weapon, defence, bonus })).report;
  },
);

command(
  "hp",
  {
    usage: [".hp -<damage> | +<healing>", ".hp -<伤害> | +<治疗>"],
    help: ["Take damage or heal, as in .hp -1d6.", "受伤或治疗，如 .hp -1d6。"],
  },
  ({ who, text }) => changeHitPoints(who, text),
);

command(
  "aid",
  {
    usage: [".aid [Medicine] @<name>", ".aid [医学] @<名字>"],
    help: ["Treat someone with First Aid, or with Medicine.", "用急救或医学为别人治疗。"],
    hasTarget: true,
  },
  async ({ player, who, text, misuse }) => {
    const [named = who, words] = takeMention(player, text);
    const skill = skillToRoll(who, words || "first_aid");
    const patient = patientFor(skill, named);
    if (!patient) throw misuse();
    return (await check(who, skill, { patient })).report;
  },
);

// ---- Sanity ----

command(
  "sc",
  {
    usage: [".sc <loss on success>/<loss on failure> [Sanity]", ".sc <成功损失>/<失败损失> [理智值]"],
    help: ["Roll Sanity and take the loss, as in .sc 1/1d6.", "理智检定并扣除损失，如 .sc 1/1d6。"],
  },
  async ({ who, text }) => {
    const [, loss, given, reason] = /^(.*?)(?:(?<=\d)\s+(\d{1,2}))?(?:(?<=\d)\s+(?!d\d)(\p{L}.*))?$/isu.exec(text);
    return (await checkSanity(who, loss, { given: given && Number(given), reason })).report;
  },
);

for (const [name, units, help] of [
  ["ti", ["rounds", "轮"], ["Roll a bout of madness that lasts 1d10 rounds.", "临时疯狂症状，持续 1d10 轮。"]],
  ["li", ["hours", "小时"], ["Roll a bout of madness that lasts 1d10 hours.", "总结疯狂症状，持续 1d10 小时。"]],
]) {
  command(name, { help }, ({ who }) => rollBout(who, units));
}

// ---- Between scenes ----

command(
  "en",
  {
    usage: [".en [skill]", ".en [技能]"],
    help: [
      "Roll to improve each ticked skill, or the one that you name.",
      "为所有带标记的技能或指定技能进行成长检定。",
    ],
  },
  ({ who, text }) => (text ? improve(who, skillToRoll(who, text)) : improveTicked(who)),
);

command(
  "coc",
  {
    usage: [".coc [how many, up to 10]", ".coc [组数，最多 10]"],
    help: ["Roll an investigator, or several to choose from.", "生成调查员属性，或生成多组供挑选。"],
  },
  ({ player, text, misuse }) => {
    if (!/^([1-9]|10)?$/.test(text)) throw misuse();
    return rollInvestigators(player, Number(text || 1));
  },
);

command(
  "setcoc",
  {
    usage: [".setcoc <0 to 5>", ".setcoc <0 到 5>"],
    help: [
      "Choose the house rule for criticals and fumbles. 0 is the standard rule.",
      "选择大成功与大失败的房规。0 是标准规则。",
    ],
    keepers: true,
  },
  ({ text, misuse }) => {
    if (!/^[0-5]$/.test(text)) throw misuse();
    setvar("coc_house_rule", Number(text));
    return t(`Criticals and fumbles now follow house rule ${text}.`, `大成功与大失败现在按房规 ${text} 判定。`);
  },
);
