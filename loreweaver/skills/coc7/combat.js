// One attack, from the roll to the wound.

// For a weapon that is not on the sheet. Each row is its names, its skill, its damage, and whether it impales.
const WEAPONS = [
  [/shotgun|gauge|霰[弹彈]|猎枪/, "rifle", "4d6", false],
  [/submachine|tommy|thompson|smg|冲锋枪|衝鋒槍/, "smg", "1d10", true],
  [/rifle|carbine|步[枪槍]/, "rifle", "2d6+4", true],
  [/gun|pistol|revolver|automatic|firearm|^[枪槍]|手[枪槍]|左[轮輪]/, "handgun", "1d10", true],
  [/crossbow|弩/, "bow", "1d8+2", true],
  [/\bbow\b|弓/, "bow", "1d6", true],
  [/spear|矛/, "spear", "1d8+1", true],
  [/\baxe?\b|hatchet|斧/, "axe", "1d8+2", true],
  [/sword|sab(re|er)|[剑劍]/, "sword", "1d8+1", true],
  [/machete|砍刀/, "brawl", "1d8", true],
  [/knife|dagger|razor|刀|匕首/, "brawl", "1d4", true],
  [/\bbat\b|crowbar|poker|球棒|撬棍/, "brawl", "1d8", false],
  [/club|stick|truncheon|cane|棍|棒|杖/, "brawl", "1d6", false],
  [/fist|punch|kick|bare|unarmed|brawl|fighting|^none|[拳踢]|徒手|斗殴|格斗|^$/, "brawl", "1d3", false],
];
const DEFENCES = ["dodge", "fight_back", "none"];

const usualWeapon = (text) => WEAPONS.find(([names]) => names.test(text.toLowerCase()));

// The weapon on the sheet that the name means. "Revolver" means the one that is used with Handgun, and a creature
// falls back on its first.
function carriedWeapon(who, name) {
  const sheet = sheetOf(who);
  const named = findWeapon(sheet, name);
  if (named || diceIn(name)) return named;
  const [weapons, [, skill] = []] = [weaponsOn(sheet), usualWeapon(name) ?? []];
  if (creatureOf(who) && (!name || !skill)) return weapons[0];
  const isUnarmed = usualWeapon(name) === WEAPONS.at(-1);
  return weapons.find((weapon) => (isUnarmed || skill !== "brawl") && findSkill(who, weapon.name)?.id === skill);
}

// Gives {skill, damage, bonus, impales}. `bonus` is the damage bonus.
function weaponOf(who, asked = "") {
  const { name, text } = carriedWeapon(who, asked) ?? { name: asked, text: asked };
  const usual = usualWeapon(text || name) ?? usualWeapon(name) ?? (creatureOf(who) && WEAPONS.at(-1));
  const [, usualSkill = "brawl", usualDamage, usuallyImpales] = usual || [];
  const damage = diceIn(text) ?? usualDamage;
  if (!damage) {
    throw new Mistake(
      t(`Give the damage with the weapon, as in “${asked} 1d6”.`, `请连同伤害一起写出，如“${asked} 1d6”。`),
    );
  }
  const own = name && findExactly(sheetOf(who), name.replace(/\s*\d*d\d.*/i, ""));
  const skill = hasValue(own) ? own : findSkill(who, usualSkill);
  const isShot = isFirearm(skill) || FIREARMS.includes(usualSkill);
  // In a stat block, the second dice of "1d6+1d4" are the damage bonus.
  const bonus = isShot || /d.*d/.test(damage) ? "" : damageBonus(sheetOf(who));
  const impales = usuallyImpales || /impal|pierc|[贯貫]穿|穿刺/i.test(text);
  return { skill, damage, bonus, impales, isShot };
}

function requireTarget(id) {
  const target = _.find(everyone(), { id });
  if (!target) throw new Mistake(t("The target has gone.", "目标已经不在了。"));
  requireHitPoints(target);
  if (creatureOf(target) && isDown(sheetOf(target))) {
    throw new Mistake(t(`${target.name} is down already.`, `${target.name}已经倒下了。`));
  }
  return target;
}

// Gives {skill}, with the `weapon` of someone who fights back, or undefined. Nobody parries a bullet.
function defenceOf(target, weapon, chosen = creatureOf(target) ? "fight_back" : "dodge") {
  if (chosen === "none" || weapon.isShot || isDown(sheetOf(target))) return undefined;
  if (chosen === "fight_back") {
    const usual = weaponOf(target);
    const own = usual.isShot ? weaponOf(target, "fist") : usual;
    return { skill: own.skill, weapon: own };
  }
  const skill = findSkill(target, "dodge");
  return hasValue(skill) ? { skill } : undefined;
}

async function attack(who, { id }, { weapon: weaponName, defence: chosen, bonus }) {
  if (isDown(sheetOf(who))) throw cannotAct(who);
  const [target, weapon] = [requireTarget(id), weaponOf(who, weaponName)];
  const defence = defenceOf(target, weapon, chosen);
  if (defence?.weapon) requireHitPoints(who);

  const blow = await rollCheck(who, weapon.skill, { bonus, shown: { against: target } });
  const reason = defence?.weapon && t("fighting back", "反击");
  const answer = defence && (await rollCheck(target, defence.skill, { reason }));
  const summary = _.compact([blow.summary, answer?.summary]).join(" ");
  const answered = answer?.degree ?? FAILURE;
  // The blow has been dealt by the time that a defender could answer for their roll.
  if (answer && isPlayersRoll(target)) note(target, { failure: undefined });
  remember(who, blow, { canBuy: answered < SUCCESS, blow: { target: id, weapon }, options: {} });

  const winsTies = Boolean(defence?.weapon);
  if (blow.degree >= SUCCESS && (blow.degree > answered || (blow.degree === answered && winsTies))) {
    tick(who, weapon.skill);
    return { summary, report: await strike(who, target, weapon, blow.degree >= EXTREME) };
  }
  if (answered < SUCCESS) return { summary, report: t(`${who.name} misses.`, `${who.name}没有命中。`) };
  tick(target, defence.skill);
  if (!defence.weapon) return { summary, report: t(`${target.name} dodges.`, `${target.name}闪开了。`) };
  return { summary, report: await strike(target, who, defence.weapon) };
}

// An extreme success does all that the dice can, and a weapon that impales adds one more roll of its own dice.
async function strike(who, target, { damage, bonus, impales }, isExtreme = false) {
  const most = Math.max(0, greatest(damage + bonus));
  const extreme = impales ? `${damage}+${most}` : `${most}`;
  const label = isExtreme ? t("Damage · impaled", "伤害 · 贯穿") : t("Damage", "伤害");
  const points = await rollAmount(isExtreme ? extreme : damage + bonus, { label, actor: who.name, against: target });
  const { report, mayFaint } = hurt(target, Math.max(0, points - getvar("armor", { of: target })));
  return sentences(
    t(`${who.name} hits ${target.name} for ${points}.`, `${who.name}击中${target.name}，造成 ${points} 点伤害。`),
    report,
    mayFaint && (await rollToStayConscious(target)),
  );
}
