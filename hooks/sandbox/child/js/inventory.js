// Characters' inventories. A change is a write to the path [INVENTORY, item], as in rooms/game/inventory.py.

const INVENTORY = "$inventory";

const heldBy = (of) => own(store.inventory, of) ?? {};

// As the inventory spells it already, in the singular or the plural. rooms/game/inventory.py has the same rule.
function itemCalled(of, given) {
  const words = newList();
  const word = /\S+/g;
  for (let match; (match = exec(word, slice(String(given), 0, 500)));) push(words, match[0]);
  const name = join(words, " ");
  const wanted = fold(name);
  const forms = [wanted, str`${wanted}s`, str`${wanted}es`, exec(/^(.*)s$/, wanted)?.[1], exec(/^(.*)es$/, wanted)?.[1]];
  const held = keys(heldBy(of));
  for (let form = 0; form < forms.length; form++) {
    for (let index = 0; index < held.length; index++) if (fold(held[index]) === forms[form]) return held[index];
  }
  return name;
}

// The store as it would be after the change.
function withItem(op, of, item, count) {
  const total = (own(heldBy(of), item) ?? 0) + count;
  if (op !== "add" || !count || count % 1 || total > limits.MAX_ITEM_COUNT) {
    throw new Refusal(say`a count must be a whole number from 1 to ${limits.MAX_ITEM_COUNT}, or its negative`);
  }
  if (!item || item.length > limits.MAX_ITEM_NAME || item === "__proto__") {
    throw new Refusal(say`an item's name must have from 1 to ${limits.MAX_ITEM_NAME} characters`);
  }
  if (total < 0) throw new Refusal(say`they have only ${total - count}`);
  if (slice(of, 0, 4) === "npc:") throw new Refusal(say`a creature has no inventory`);
  const held = { ...heldBy(of), [item]: total };
  if (!total) delete held[item];
  if (keys(held).length > limits.MAX_ITEMS) {
    throw new Refusal(say`an inventory holds at most ${limits.MAX_ITEMS} kinds of item`);
  }
  return { ...store, inventory: { ...store.inventory, [of]: held } };
}

function getInventory(who) {
  const held = unlessRefused("getInventory", () => heldBy(characterId(who))) ?? {};
  const names = keys(held);
  const items = newList();
  for (let index = 0; index < names.length; index++) push(items, { item: names[index], count: held[names[index]] });
  return setPrototypeOf(items, ArrayPrototype);
}

function changeItem(who, item, count) {
  return unlessRefused(callOf("changeItem", item), () => {
    if (typeof item !== "string") throw new Refusal(say`an item's name must be text`);
    const of = characterId(who);
    return write("add", [INVENTORY, itemCalled(of, item)], amount(count), of);
  });
}
