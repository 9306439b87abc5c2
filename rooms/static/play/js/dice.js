import { el, icon } from "./dom.js";
import { fill } from "./text.js";

const SHAPES = { 4: "d4", 6: "d6", 8: "d8", 10: "d10", 12: "d12", 20: "d20", 100: "d10" };
const MOST_FACES = 30;

export function diceLine(roll) {
  const { actor, faces, total, outcome } = roll;
  const purpose = roll.label || roll.reason;
  const target = roll.target != null && fill(gettext("target %(target)s"), roll);
  const isBare = faces.length === 1 && faces[0].value === total;
  return el(
    "div.line.roll",
    { "data-outcome": outcome && tone(outcome) },
    el(
      "div.about",
      {},
      el("strong", {}, el("bdi", {}, actor), purpose ? [" · ", el("bdi", {}, purpose)] : null),
      el("small", {}, [roll.expr, target].filter(Boolean).join(" · ")),
    ),
    el(
      "div.faces",
      {},
      faces.slice(0, MOST_FACES).map(die),
      faces.length > MOST_FACES && "…",
      !isBare && el("span.total", {}, total),
    ),
    outcome && el("span.outcome", {}, outcome.label),
  );
}

/** The roll in one sentence, for a screen reader. */
export function describeRoll(roll) {
  return [fill(gettext("%(actor)s rolled %(total)s."), roll), roll.outcome?.label].join(" ");
}

function die({ sides, value, kept }) {
  return el(kept ? "span.die" : "del.die", { title: `d${sides}` }, icon(SHAPES[sides] ?? "disc"), el("b", {}, value));
}

function tone({ critical, fumble, success }) {
  if (critical) return "critical";
  if (fumble) return "fumble";
  return success ? "success" : "failure";
}
