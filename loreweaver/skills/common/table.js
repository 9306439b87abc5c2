// Shared by the bundled skills: the room's language, the people at the table, and how commands and tools answer.

// Picks the room's language. Call it in handlers only, because declarations are the same for every room.
const t = (en, zh) => (getLocale().startsWith("zh") ? zh : en);
const listed = (items) => items.join(t(", ", "、"));
const sentences = (...parts) => _.compact(parts).join(t(" ", ""));

// Something that a player or the model can put right. Its message goes back to them. Throw it before any roll or write.
class Mistake extends Error {}

// Full-width characters become ordinary ones. The length is bounded so that no pattern can run out of time.
const plain = (text) => text.normalize("NFKC").replace(/\s+/g, " ").trim().slice(0, 600);
const keyOf = (name) =>
  name
    .normalize("NFKC")
    .toLowerCase()
    .replace(/[\s_.:()/-]/g, "");
const only = (list) => (list.length === 1 ? list[0] : undefined);

// ---- Characters and creatures ----

const sheetOf = (who) => getvar(null, { of: who });
const creatureOf = (who) => creatures.find(({ id }) => id === who.id);
const everyone = () => [...party, ...creatures];
const knownTo = (player) => (player.role === "keeper" ? everyone() : [...party, ..._.filter(creatures, "seen")]);

// By the whole name, or by a part of it that fits nobody else.
function findPerson(name, people = everyone()) {
  const part = new RegExp(`(?<![a-z])${_.escapeRegExp(plain(name))}(?![a-z])`, "i");
  const exact = people.find((one) => keyOf(one.name) === keyOf(name));
  return exact ?? only(people.filter((one) => part.test(plain(one.name))));
}

function requirePerson(name, people = everyone()) {
  const person = findPerson(name, people);
  if (person) return person;
  const names = listed(_.map(people, "name"));
  throw new Mistake(t(`Nobody is called “${name}”. There are: ${names}.`, `没有叫“${name}”的角色。现有：${names}。`));
}

// The person whose whole name begins the text. "Wolf 1" does not begin "Wolf 12".
function namedFirst(text, people) {
  const opens = ({ name }) => new RegExp(`^${_.escapeRegExp(plain(name))}(?![a-z]|(?<=\\d)\\d)`, "i").test(text);
  return _.maxBy(people.filter(opens), "name.length");
}

// Splits "Ada Quill dodge" into the person and the rest.
function takePerson(text, people) {
  const whole = namedFirst(text, people);
  if (whole) return [whole, text.slice(plain(whole.name).length).trim()];
  const words = text.split(" ");
  const start = (count) => words.slice(0, count).join(" ");
  const count = _.range(Math.min(words.length, 5), 0).find((count) => findPerson(start(count), people)) ?? 1;
  const person = requirePerson(start(count), people);
  // "Wolf 2" must not pass for Wolf 1 and a number.
  const isOtherNumber = /\d$/.test(person.name) && /\D$/.test(start(count)) && /^\d+$/.test(words[count]);
  return [isOtherNumber ? requirePerson(start(count + 1), people) : person, words.slice(count).join(" ")];
}

// Splits "knife @Ghoul dodge" into the person, if one is named, and the other words.
function takeMention(player, text) {
  const at = text.indexOf("@");
  if (at < 0) return [undefined, text];
  const [person, rest] = takePerson(text.slice(at + 1).trim(), knownTo(player));
  return [person, `${text.slice(0, at).trim()} ${rest}`.trim()];
}

// A human keeper may name someone with @, to act for them.
function takeSubject(player, text) {
  const [named, rest] = takeMention(player, text);
  if (named && named.id !== player.id && player.role !== "keeper") {
    throw new Mistake(t("Only a keeper can roll for someone else.", "只有主持人可以替别人掷骰。"));
  }
  return [named ?? player, rest];
}

// ---- Commands and tools ----

// Takes [English, Chinese], {en, zh}, or one text for both.
function byLanguage(text) {
  const [en, zh = en] = _.isPlainObject(text) ? [text.en ?? text.zh, text.zh] : [text].flat();
  return { en, zh };
}

// `usage` and `help` are as `byLanguage` takes them. The handler gets `who`, the character that acts, and may return a
// line for the table. In a command that `hasTarget`, only an @name at the very start can be the one who acts.
function command(name, { usage = `.${name}`, help = "", keepers = false, hasTarget = false }, handler) {
  const [usages, helps] = [usage, help].map(byLanguage);
  defineCommand(name, { usage: usages, help: helps, keepers }, async ({ player, text: typed }) => {
    const misuse = () => new Mistake(t(`Write it like this: ${usages.en}`, `请这样写：${usages.zh}`));
    try {
      const whole = plain(typed);
      const startsWithActor = /^@[^,、]*@/.test(whole);
      const [who, text] = hasTarget && !startsWithActor ? [player, whole] : takeSubject(player, whole);
      const line = await handler({ player, who, text, misuse });
      // A creature that acts on someone has shown itself by its roll.
      const isUnseen = !hasTarget && creatureOf(who)?.seen === false;
      if (line && _.isString(line)) narrate(line, isUnseen ? { to: "keepers" } : {});
    } catch (error) {
      if (!(error instanceof Mistake)) throw error;
      narrate(error.message, { to: player });
    }
  });
}

const TEXT = { type: "string" };
const FLAG = { type: "boolean" };

// The handler gets the arguments, the referee's `step`, and `shown`: {} for an open roll, or {to} for a hidden one.
function tool(name, { properties, required = [], ...options }, handler) {
  defineTool(
    name,
    { steps: ["ruling"], ...options, parameters: { type: "object", properties, required } },
    async (call) => {
      const { hidden, actor } = call.arguments;
      try {
        const shown = hidden ? { to: "keepers" } : {};
        const result = await handler({ ...call.arguments, actor: actor || call.player.name, shown, step: call.step });
        return hidden ? `${result} (Hidden: do not tell the players the roll or its outcome.)` : result;
      } catch (error) {
        if (!(error instanceof Mistake)) throw error;
        return { error: `Nothing was rolled or changed. ${error.message}` };
      }
    },
  );
}
