// The room's creatures, as hooks see them. Each stands among the store's characters, with a `look`.

// The same rule as in hooks/api/host.py.
const creatureId = (name) => str`npc:${fold(name)}`;

function currentCreatures() {
  const { characters } = store;
  const found = newList();
  for (let index = 0; index < characters.length; index++) {
    const { id, name, look } = characters[index];
    if (look) push(found, freeze({ id, name, ...look }));
  }
  return setPrototypeOf(found, ArrayPrototype);
}

// A list that follows the store. Its methods work on a copy, so a loop over it may add and remove creatures.
function liveCreatures() {
  let made = { from: null };
  const list = () => {
    if (made.from !== store.characters) made = { from: store.characters, list: currentCreatures() };
    return made.list;
  };
  return new Proxy([], {
    __proto__: null,
    get(_, key) {
      const value = list()[key];
      const isMethod = typeof value === "function" && key !== "constructor";
      return isMethod ? (...given) => apply(value, currentCreatures(), given) : value;
    },
    has: (_, key) => key in list(),
    ownKeys: () => ownKeys(list()),
    getOwnPropertyDescriptor(_, key) {
      const descriptor = getOwnPropertyDescriptor(list(), key);
      return descriptor && setPrototypeOf(descriptor, null);
    },
    defineProperty: () => false,
  });
}

// Puts a creature in the store, in the place of any of that name. Without `values`, it only takes that one out.
function storeCreature(name, values) {
  const id = creatureId(name);
  const characters = newList();
  const sheets = { ...store.sheets };
  for (let index = 0; index < store.characters.length; index++) {
    if (store.characters[index].id !== id) push(characters, store.characters[index]);
  }
  delete sheets[id];
  store = { ...store, characters, sheets };
  if (!values) return;
  push(characters, { id, name, online: false, inParty: false, look: { seen: false, state: "unhurt" } });
  sheets[id] = { values: {}, tree: {} };
  const names = keys(values);
  for (let index = 0; index < names.length; index++) {
    store = written("set", [aliasOf([names[index]], { of: id }) ?? names[index]], values[names[index]], id);
  }
}

const NUMBERED = /^(.*) ([0-9]{1,9})$/;

// A namesake is numbered on from the highest so far. rooms/game/creatures.py has the same rule.
function newName(name) {
  let last = 0;
  for (let index = 0; index < store.characters.length; index++) {
    const other = fold(store.characters[index].name);
    const numbered = exec(NUMBERED, other);
    if (other === fold(name)) last = max(last, 1);
    else if (numbered?.[1] === fold(name)) last = max(last, +numbered[2]);
  }
  return last ? str`${name} ${last + 1}` : name;
}

function changeCreature(name, json) {
  if (!record("creature", str`"name":${quote(name)},"values":${json},"stack":${here()}`)) return false;
  storeCreature(name, parse(json));
  return true;
}

function addCreature(given, values = {}) {
  return unlessRefused(callOf("addCreature", given), () => {
    const name = typeof given === "string" && trim(given) ? newName(trim(given)) : "";
    if (!name || name.length > limits.MAX_CREATURE_NAME) {
      throw new Refusal(say`a name must have from 1 to ${limits.MAX_CREATURE_NAME} characters`);
    }
    if (!isObject(values) || isArray(values)) throw new Refusal(say`its values must be an object`);
    if (currentCreatures().length >= limits.MAX_CREATURES) {
      throw new Refusal(say`a room holds at most ${limits.MAX_CREATURES} creatures`);
    }
    return changeCreature(name, encodeExactly({ ...values })) ? freeze({ id: creatureId(name), name }) : undefined;
  });
}

function removeCreature(who) {
  unlessRefused(callOf("removeCreature", who), () => {
    const id = characterId(who);
    const all = currentCreatures();
    for (let index = 0; index < all.length; index++) {
      if (all[index].id === id) return changeCreature(all[index].name, "null");
    }
    throw new Refusal(say`that is a player's character`);
  });
}
