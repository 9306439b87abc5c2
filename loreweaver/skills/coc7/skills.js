// Finds a skill on a sheet by any of its names.

// Specialities are on a sheet only once a player adds them. Each row is the skill that it is a kind of, its base
// value, the English and the Chinese label, and any other names.
const SPECIALITIES = [
  ["brawl", 10, "Chainsaw", "链锯", "电锯", "鏈鋸"],
  ["brawl", 10, "Flail", "连枷", "連枷"],
  ["brawl", 15, "Garrote", "绞索", "絞索"],
  ["brawl", 20, "Spear", "矛", "长矛"],
  ["brawl", 5, "Whip", "鞭", "鞭子"],
  ["handgun", 10, "Flamethrower", "火焰喷射器"],
  ["handgun", 10, "Heavy Weapons", "重武器"],
  ["handgun", 10, "Machine Gun", "机枪", "機槍"],
  ["art", 5, "Acting", "表演"],
  ["art", 5, "Fine Art", "美术", "美術"],
  ["art", 5, "Forgery", "伪造", "偽造"],
  ["art", 5, "Photography", "摄影", "攝影"],
  ["science", 1, "Astronomy", "天文学", "天文學"],
  ["science", 1, "Biology", "生物学", "生物學"],
  ["science", 1, "Botany", "植物学", "植物學"],
  ["science", 1, "Chemistry", "化学", "化學"],
  ["science", 1, "Cryptography", "密码学", "密碼學"],
  ["science", 1, "Engineering", "工程学", "工程學"],
  ["science", 1, "Forensics", "司法科学", "司法科學"],
  ["science", 1, "Geology", "地质学", "地質學"],
  ["science", 10, "Mathematics", "数学", "數學"],
  ["science", 1, "Meteorology", "气象学", "氣象學"],
  ["science", 1, "Pharmacy", "药学", "藥學"],
  ["science", 1, "Physics", "物理学", "物理學"],
  ["science", 1, "Zoology", "动物学", "動物學"],
];

// These take any speciality, as in "Pilot (Boat)". After another skill, what stands in brackets is a remark.
const FAMILIES = ["brawl", "handgun", "art", "science", "other_language", "pilot", "survival"];
const MELEE = ["brawl", "axe", "sword"];
const FIREARMS = ["handgun", "rifle", "smg", "bow"];

const isMelee = ({ id, family = id }) => MELEE.includes(family);
const isFirearm = ({ id, family = id }) => FIREARMS.includes(family);
const isCombat = (skill) => isMelee(skill) || isFirearm(skill) || skill.id === "dodge";

// Splits "Science (Biology)" or "科学:生物学" into both names. Any other name is only the second.
function splitSpeciality(name) {
  const [, family = "", own = name] = /^(.+?) ?[(:] ?([^()]+?) ?\)?$/.exec(plain(name)) ?? [];
  return [keyOf(family), own];
}

// The rows are indexed on first use, since many turns roll nothing.
const indexed = (rows, keysOf) => _.once(() => new Map(rows.flatMap((row) => keysOf(row).map((key) => [key, row]))));
const ROLLABLE = [...CHARACTERISTICS, ["san", 0, "Sanity", "理智", "理智值", "san值"], ...SKILLS];
const declaredRows = indexed(ROLLABLE, ([id, , ...names]) => [id, ...names].map(keyOf));
const specialityRows = indexed(SPECIALITIES, ([, , ...names]) => names.map(keyOf));

function declaredSkill(sheet, [id, base, en, zh]) {
  return { id, label: t(en, zh), value: sheet[id] ?? base, base };
}

// The numbers that were added to the sheet, by their bare names.
function addedSkills(sheet) {
  const declared = _.map(ROLLABLE, 0);
  const ids = _.difference(namesOn(sheet), declared).filter((id) => _.isNumber(sheet[id]));
  return ids.map((id) => ({ id, label: id, value: sheet[id], key: keyOf(splitSpeciality(id)[1]) }));
}

function speciality(sheet, [family, base, en, zh, ...others]) {
  const keys = [en, zh, ...others].map(keyOf);
  const added = addedSkills(sheet).find(({ key }) => keys.includes(key));
  return { id: added?.id ?? t(en, zh), label: t(en, zh), value: added?.value ?? base, base, family };
}

function findExactly(sheet, name) {
  const key = keyOf(name);
  if (declaredRows().has(key)) return declaredSkill(sheet, declaredRows().get(key));
  if (specialityRows().has(key)) return speciality(sheet, specialityRows().get(key));
  const added = addedSkills(sheet);
  return added.find(({ id }) => keyOf(id) === key) ?? only(added.filter((skill) => skill.key === key));
}

// A speciality that is neither known nor on the sheet has the value of its family.
function findInFamily(sheet, name) {
  const [familyKey, own] = splitSpeciality(name);
  const row = declaredRows().get(/^(language|语言|語言)$/.test(familyKey) ? "otherlanguage" : familyKey);
  if (!FAMILIES.includes(row?.[0])) return undefined;
  const [family, found] = [declaredSkill(sheet, row), findExactly(sheet, own)];
  // "Art (History)" is not History.
  if (found && (isCombat(found) || !declaredRows().has(keyOf(own)))) return { family: family.id, ...found };
  return { ...family, label: plain(name) };
}

function findByStart(sheet, name) {
  const wanted = keyOf(name);
  const rows = _.uniq([...declaredRows()].filter(([key]) => key.startsWith(wanted)).map(([, row]) => row));
  const added = addedSkills(sheet).filter(({ id }) => keyOf(id).startsWith(wanted));
  return wanted.length > 1 ? only([...rows.map((row) => declaredSkill(sheet, row)), ...added]) : undefined;
}

// Gives {id, label, value, base}, or undefined. Someone with no sheet has only base values. On a sheet that `isClosed`
// to whoever asks, an added skill must be named in full, or its first letters would give its name away.
function findSkill(who, name) {
  const sheet = who.id ? sheetOf(who) : {};
  return findExactly(sheet, name) ?? findInFamily(sheet, name) ?? findByStart(openPart(who, sheet), name);
}

const openPart = (who, sheet) => ("isClosed" in who && who.isClosed ? _.pick(sheet, _.map(ROLLABLE, 0)) : sheet);

// Only these two can truly be 0. Any other 0 has not been filled in.
const hasValue = (skill) => skill?.value > 0 || ["credit_rating", "mythos"].includes(skill?.id);

// A number that is given outranks the sheet.
function skillToRoll(who, name, given) {
  const skill = findSkill(who, name);
  if (given !== undefined) return { label: name, ...skill, value: given, isGiven: true };
  if (hasValue(skill)) return skill;
  const label = skill?.label ?? name;
  throw new Mistake(
    t(
      `${who.name} has no value for “${label}”. Give a number, or put it on the sheet with .st ${label} 50.`,
      `${who.name}的人物卡上没有“${label}”。请给出数值，或用 .st ${label}50 录入。`,
    ),
  );
}
