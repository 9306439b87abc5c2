// Types for Loreweaver hook scripts. Keep this file beside hooks.js, and your editor will check and complete them.

type Json = string | number | boolean | null | Json[] | { [key: string]: Json };

interface TurnStartEvent {
  /** What the player typed. */
  user_message: string;
  /** The player's name. */
  actor: string;
}

interface ToolUseEvent {
  /** The tool's name, such as `roll_dice`, `skill_check` or `game_clock`. */
  tool: string;
  /** As the model gave them, so a number may come as text. */
  arguments: Record<string, any>;
}

interface Roll {
  tool: string;
  /** A sentence in the room's language. */
  result: string;
  total: number;
  expression: string;
  actor: string;
  outcome: "critical" | "success" | "failure" | "fumble" | null;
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

type Block = MeterBlock | StatBlock | BadgeBlock | TextBlock | DividerBlock | ChoicesBlock;

interface Placement {
  panel?: "inline" | "sidebar";
  /** Names a region. A later sidebar frame with this id replaces it. */
  id?: string;
  /** Updates the earlier inline frame of this id in place. */
  replace?: boolean;
}

/** Registers a handler. Call it at the script's top level. */
declare function on<Name extends keyof HookEvents>(event: Name, handler: (event: HookEvents[Name]) => unknown): void;

/** A module variable, or the value at a path in the card tree, without its description. */
declare function getvar(name: string, options?: { defaults?: any }): any;
/** Gives the value as requested. The server checks and clamps it afterwards. */
declare function setvar(name: string, value: Json): any;
/** Adds to whatever the variable holds when the turn is stored. */
declare function incvar(name: string, amount?: number): number;
declare function decvar(name: string, amount?: number): number;

/** Adds a section to this turn's prompt. Only in `turn_start`. */
declare function inject(text: unknown): void;
/** Adds a line after the reply. */
declare function narrate(text: unknown): void;
/** Replaces the reply. Only in `reply_ready`. */
declare function rewriteReply(text: unknown): void;
/** Stops the call and tells the model why. Only in `tool_use`. */
declare function denyTool(reason?: unknown): void;
/** Shows blocks to the players after the reply. */
declare function emitUI(blocks: Block | Block[], options?: Placement): void;
/** Writes to the turn's trace and the server's log. */
declare function log(...parts: unknown[]): void;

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
