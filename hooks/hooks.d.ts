// Types for Loreweaver hook scripts. Keep this file beside hooks.js, and your editor will check and complete them.

type Json = string | number | boolean | null | Json[] | { [key: string]: Json };

type Outcome = "critical" | "success" | "failure" | "fumble";

interface Player {
  /** The id of the seat's character. It never changes. */
  id: string;
  name: string;
  role: "player" | "keeper";
}

interface PartyMember {
  readonly id: string;
  readonly name: string;
  readonly online: boolean;
}

interface Creature {
  readonly id: string;
  readonly name: string;
  /** Whether players know of it: it has made a public roll, or been the target of one. */
  readonly seen: boolean;
  /** From its `hp`: below the most that it has had, it is hurt, and at 0 it is down. */
  readonly state: "unhurt" | "hurt" | "down";
}

/** A player, a member of the party or a creature, or its id or name. */
type Someone = { id: string } | string;
/** Human keepers always see it too. To reach everyone, leave `to` out: `undefined` names nobody. */
type Audience = Someone | readonly Someone[] | "keepers";

interface Input {
  actor: string;
  text: string;
  player: Player;
}

interface TurnStartEvent {
  /** What the player typed. In a round, what they all typed. */
  user_message: string;
  /** The player's name. */
  actor: string;
  player: Player;
  /** Each action that this turn answers. */
  inputs: Input[];
  /** Whether the player acts in secret. The turn's lines then reach nobody else, but its writes are everyone's. */
  secret: boolean;
}

interface ToolUseEvent {
  /** The tool's name, such as `roll_dice`, `skill_check` or `game_clock`. */
  tool: string;
  /** As the model gave them, so a number may come as text. */
  arguments: Record<string, any>;
  player: Player;
}

interface Roll {
  tool: string;
  /** A sentence in the room's language. */
  result: string;
  total: number;
  expression: string;
  actor: string;
  outcome: "critical" | "success" | "failure" | "fumble" | null;
  faces: number[];
  /** The skill that was checked, or the label of a script's roll. */
  skill: string;
  target: number | null;
  /** Only a handler that was registered with `{ hidden: true }` gets such rolls. */
  hidden: boolean;
}

interface DiceRolledEvent {
  rolls: Roll[];
}

interface ClockAdvancedEvent {
  from: string;
  to: string;
  /** The text as the Keeper gave it, such as `+2 hours`. */
  delta: string;
  minutes: number;
}

interface ReplyReadyEvent {
  /** The narration without update blocks, as earlier handlers have rewritten it. */
  reply: string;
}

interface WriteNotice {
  path: string;
  op: "set" | "insert" | "delete" | "add" | "move";
}

interface VariablesChangedEvent {
  writes: WriteNotice[];
}

interface RenderEvent {
  /** The seat whose sidebar is being drawn. */
  player: Player;
}

interface CommandCall {
  command: string;
  /** What was typed after the command's name. */
  text: string;
  player: Player;
}

interface ToolCall {
  tool: string;
  /** Already checked against the tool's parameters. */
  arguments: Record<string, any>;
  player: Player;
  /** The step that made the call. Without the referee, it is always "narration". */
  step: "ruling" | "narration" | "record";
}

type Step = "ruling" | "narration" | "record";

interface HookEvents {
  /** Before the prompt is built. */
  turn_start: TurnStartEvent;
  /** Before each of the Keeper's tool calls. */
  tool_use: ToolUseEvent;
  /** Once after the narration, if any dice were rolled. */
  dice_rolled: DiceRolledEvent;
  /** Then once for each advance of the game clock. */
  clock_advanced: ClockAdvancedEvent;
  /** Then once. */
  reply_ready: ReplyReadyEvent;
  /** Last, if anything was written. */
  variables_changed: VariablesChangedEvent;
  /** For each seat, whenever its sidebar could have changed. It may only read, and emit sidebar regions. */
  render: RenderEvent;
}

interface MeterBlock {
  kind: "meter";
  label: string;
  value: number;
  min: number;
  max: number;
}

interface StatBlock {
  kind: "stat";
  label: string;
  value: string | number | boolean;
}

interface BadgeBlock {
  kind: "badge";
  label: string;
  tone?: "info" | "warn" | "danger";
}

interface TextBlock {
  kind: "text";
  text: string;
  style?: "quote" | "warning";
}

interface DividerBlock {
  kind: "divider";
}

interface Choice {
  id: string;
  label: string;
  /** What the player says by picking it. */
  input: string;
}

interface ChoicesBlock {
  kind: "choices";
  prompt?: string;
  options: Choice[];
}

interface ImageBlock {
  kind: "image";
  /** The name of a picture in the script's own skill or module. Never a URL. */
  asset: string;
  caption?: string;
}

type Block = MeterBlock | StatBlock | BadgeBlock | TextBlock | DividerBlock | ChoicesBlock | ImageBlock;

interface Placement {
  panel?: "inline" | "sidebar";
  /** Names a region. A later sidebar frame with this id replaces it. */
  id?: string;
  /** Updates the earlier inline frame of this id in place. */
  replace?: boolean;
}

/** A text, or one for each language, such as `{ en: "…", zh: "…" }`. */
type Translatable = string | Record<string, string>;

interface VariableOptions {
  kind: "number" | "bool" | "text" | "enum";
  label?: string;
  /** A label for each language. */
  labels?: Record<string, string>;
  visibility?: "player" | "keeper" | "owner";
  minimum?: number;
  min?: number;
  /** A number, or the name of another variable. */
  maximum?: number | string;
  max?: number | string;
  default?: string | number | boolean;
  /** The values of an enum. */
  options?: string[];
  per?: "character" | "room";
  /** Other names for it, which match in any letter case. */
  aliases?: string[];
  /** "hooks" shuts out the model and the players, but never a human keeper. */
  writers?: "all" | "hooks";
  /** The heading under which the sheet shows it. */
  group?: string;
  /** The command that the sheet sends to roll it. */
  roll?: string;
  /** Rounds a number down. */
  integer?: boolean;
  /** What a character's number is while it is unset or at its `default`, such as `"dex / 2"`. */
  formula?: string;
  /** Another number on the sheet. Setting that by hand raises this one to it, or fills it in. */
  follows?: string;
  /** The name under which the sheet keeps a number with a sign, as in `Athletics +5`. */
  signed?: string;
  /** The script's own bookkeeping, which is on no sheet and in no prompt. */
  internal?: boolean;
  /** It goes back to its default when a chapter starts. */
  temporary?: boolean;
}

interface CommandOptions {
  help?: Translatable;
  usage?: Translatable;
  /** Only human keepers may use it. */
  keepers?: boolean;
}

type Schema = { description?: string; title?: string; default?: Json } & (
  | { type: "string"; enum?: string[]; minLength?: number; maxLength?: number }
  | { type: "number" | "integer"; minimum?: number; maximum?: number }
  | { type: "boolean" }
  | { type: "array"; items: Schema; minItems?: number; maxItems?: number }
  | { type: "object"; properties?: Record<string, Schema>; required?: string[]; additionalProperties?: false }
);

interface ToolOptions {
  /** Tells the AI Keeper when to call it. */
  description: string;
  parameters?: Schema & { type: "object" };
  /** The parameter that names who rolls. Where players roll their own dice, that player is asked. */
  roller?: string;
  /** The steps of a refereed turn that are offered the tool. By default, the ruling and the narration. */
  steps?: Step[];
  /** Shown to the model as earlier messages. */
  examples?: ToolExample[];
}

interface ToolExample {
  /** By default, the ruling. */
  step?: "ruling" | "record";
  /** Shows it only in rooms of this language. */
  language?: "en" | "zh";
  /** A player's line, such as "Ann: I pick the lock.", or for the record a narration. */
  text: string;
  /** A list shows several calls. Leave it out to show that no call is needed. */
  arguments?: Record<string, Json> | Record<string, Json>[];
  /** For the ruling: the summary that it writes first, such as "Ann picks a lock: risky, Locksmith." */
  actions?: string;
  /** For the ruling: the results of calls that it has made already. */
  results?: string;
  /** For the ruling: what it tells the narrator. */
  direction?: string;
  /** For the record: the words of `text` that tell of the change. By default, all of it. */
  quote?: string;
}

interface RollResult {
  total: number;
  faces: number[];
  expression: string;
}

interface Verdict {
  outcome?: Outcome | null;
  /** The rule system's own word for the outcome. */
  label?: string;
  target?: number;
}

interface RollOptions {
  label?: string;
  /** Who rolls: a character, or any name. The event's player by default. */
  actor?: Someone;
  /** Whom it is aimed at. The line names them. */
  against?: Someone;
  to?: Audience;
  judge?: (result: RollResult) => Verdict | void | Promise<Verdict | void>;
}

interface Clock {
  time: string;
  /** A count that grows as the clock advances. Compare it with an earlier reading. */
  minutes: number;
}

/** Registers a handler. Call it at the script's top level. */
declare function on<Name extends keyof HookEvents>(
  event: Name,
  handler: (event: HookEvents[Name]) => unknown,
  options?: { hidden?: boolean },
): void;

/** Declares a module variable. Call it, like the three below, at the script's top level. */
declare function defineVariable(id: string, options: VariableOptions): void;
declare function define_variable(id: string, options: VariableOptions): void;
/** Adds `.name` to the chat. */
declare function defineCommand(name: string, options: CommandOptions, handler: (call: CommandCall) => unknown): void;
/** Offers the AI Keeper a tool. What the handler returns goes back to the model. */
declare function defineTool(name: string, options: ToolOptions, handler: (call: ToolCall) => unknown): void;

/** A module variable, or the value at a path in the card tree, without its description. */
declare function getvar(name: string, options?: { defaults?: any; of?: Someone }): any;
/** All of one character's values. */
declare function getvar(name: null, options: { of: Someone }): Record<string, any>;
/** Gives the value as requested. The server checks and clamps it afterwards. */
declare function setvar(name: string, value: Json, options?: { of?: Someone }): any;
/** Adds to whatever the variable holds when the turn is stored. */
declare function incvar(name: string, amount?: number, options?: { of?: Someone }): number;
declare function incvar(name: string, options: { of: Someone }): number;
declare function decvar(name: string, options: { of: Someone }): number;
declare function decvar(name: string, amount?: number, options?: { of?: Someone }): number;

/** Adds a section to this turn's prompt. Only in `turn_start`. */
declare function inject(text: unknown): void;
/** Adds a line after the reply. */
declare function narrate(text: unknown, options?: { to?: Audience }): void;
/** Replaces the reply. Only in `reply_ready`. */
declare function rewriteReply(text: unknown): void;
/** Stops the call and tells the model why. Only in `tool_use`. */
declare function denyTool(reason?: unknown): void;
/** Shows blocks to the players after the reply. */
declare function emitUI(blocks: Block | Block[], options?: Placement & { to?: Audience }): void;
/** Writes to the turn's trace and the server's log. */
declare function log(...parts: unknown[]): void;

/** The server rolls, and shows the throw unless the handler fails. Rejects if it cannot read the dice. */
declare function roll(dice: string, options?: RollOptions): Promise<RollResult>;
declare function getClock(): Clock;
/** Takes a span such as `+30 minutes`. Gives the new clock, or `undefined` if the advance was skipped. */
declare function advanceClock(delta: string): Clock | undefined;
/** The room's language, such as `en` or `zh`. */
declare function getLocale(): string;
declare function getPace(): "each" | "round" | "post";

/** Offers an object to the skills that require this one. Call it, like the next, at the script's top level. */
declare function defineExports(exports: object): void;
/** What a skill that is listed under `requires` in SKILL.md exports. */
declare function importSkill(id: string): any;

/** After a roll that a player was asked for, offers them up to four of the room's script commands. */
declare function offer(options: { label: string; input: string }[]): void;

/** Adds a creature, and numbers it if the name is taken. Gives undefined if it was skipped. */
declare function addCreature(name: string, values?: Record<string, any>): { id: string; name: string } | undefined;
declare function removeCreature(who: Someone): void;
/** What a player's character carries. */
declare function getInventory(who: Someone): { item: string; count: number }[];
/** Adds an item, or takes it away with a negative count. Gives the new count, or undefined if it was skipped. */
declare function changeItem(who: Someone, item: string, count: number): number | undefined;
/** In the order that they were added. */
declare const creatures: readonly Creature[];
/** The players' characters. */
declare const party: readonly PartyMember[];
/** The tree's top-level keys, the module variables and `stat_data`. Changing it stores nothing. */
declare const variables: Record<string, any>;
/** The card tree as stored, with its `[value, "description"]` leaves. Changing it stores nothing. */
declare const stat_data: Record<string, any>;
/** lodash 4. */
declare const _: any;

interface Console {
  log(...parts: unknown[]): void;
  info(...parts: unknown[]): void;
  warn(...parts: unknown[]): void;
  error(...parts: unknown[]): void;
  debug(...parts: unknown[]): void;
}

declare var console: Console;
