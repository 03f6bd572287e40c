// The controls and the words. The solver's tables are in the element "game".

import { addressOf, moveKey, readAddress } from "./address.js";
import { decimal, drawBiases, drawCourse, drawReliability } from "./charts.js";
import { Match, sum } from "./match.js";
import { advice, isMixed, PLACES, percent, report, verdict } from "./words.js";

// The variation selector asks for a plain glyph, which takes the text's colour.
const WEATHER = [
  { label: "Dry", kind: "dry", symbol: "\u2600\ufe0e" },
  { label: "Rain", kind: "rain", symbol: "\u2602\ufe0e" },
];
const PARTS = [
  [
    "Your mistakes",
    "What your moves gave away, to this opponent or to an optimal one. That includes a move from the hint, if you picked it by hand.",
  ],
  ["Opponent's mistakes", "What an optimal opponent would have taken, and this one did not."],
  ["Your luck", "How your own draws fell, if you used “Draw for me”."],
  ["Opponent's luck", "How its draws fell."],
];

const byId = (id) => document.getElementById(id);
const game = JSON.parse(byId("game").textContent);
// The game that is shown: its side, opponent, seed and moves, and whether the page picked the seed.
let current;
// `current`, played out.
let match;
// The games that a restart put aside, the latest last.
let earlier;
let showsHint;

function element(tag, className, ...children) {
  const made = Object.assign(document.createElement(tag), { className });
  made.append(...children);
  return made;
}

/** The person's moves. Only the first nine forecasts have a key. */
function choices() {
  const moves = match.forecasts ? game.forecasts.map(({ label }) => ({ label, kind: "" })) : WEATHER;
  return moves.map((move, action) => ({ ...move, key: action < 9 ? moveKey(match.side, action) : "" }));
}

/** An empty seed asks the page to pick one. */
function seeded(seed) {
  return { seed: seed || `${Math.floor(Math.random() * 1e6)}`, isSeedRandom: !seed };
}

function openAddress() {
  const kept = history.state ?? { earlier: [], showsHint: false };
  ({ earlier, showsHint } = kept);
  let linked = readAddress(game, "");
  let notice = "";
  try {
    linked = readAddress(game, location.hash);
  } catch (fault) {
    notice = `The link does not fit this page: ${fault.message}. This is a new game.`;
  }
  open({ ...linked, ...seeded(linked.seed), ...(kept.isSeedRandom && { isSeedRandom: true }) }, notice);
}

function open(next, notice = "") {
  const focused = document.activeElement;
  const sideChanges = next.side !== current?.side;
  current = next;
  match = new Match(game, current);
  if (sideChanges) showSide();
  byId("notice").textContent = notice;
  showSettings();
  show();
  // The button that had the focus may have gone.
  if (focused.getClientRects().length === 0) byId("prompt").focus({ preventScroll: true });
  const kept = { earlier, showsHint, isSeedRandom: current.isSeedRandom };
  history.replaceState(kept, "", new URL(addressOf(game, current), location.href));
}

function restart(settings) {
  if (current.moves.length > 0) earlier.push(current);
  const notice = earlier.length > 0 ? "This is a new game. Undo brings back the one before." : "";
  open({ ...current, ...settings, moves: [] }, notice);
}

function play(choice) {
  if (match.isOver) return;
  open({ ...current, moves: [...current.moves, choice] });
  byId(match.isOver ? "prompt" : "news").scrollIntoView({ block: "nearest" });
}

function undo() {
  if (current.moves.length > 0) open({ ...current, moves: current.moves.slice(0, -1) });
  else if (earlier.length > 0) open(earlier.pop());
}

/** The second half of a double click would land on a day, or a button, that the person has not seen. */
function onSingleClick(button, action) {
  button.addEventListener("click", (event) => event.detail > 1 || action());
}

function showSide() {
  byId("opponent").replaceChildren(...game.opponents[match.side].map(({ name }) => new Option(name)));
  const buttons = choices().map(({ label, kind, symbol, key }, action) => {
    const name = element("span", "name", symbol ? `${symbol}\u00a0${label}` : label);
    const button = element("button", `move ${kind}`, name, element("span", "share"), element("kbd", "", key));
    onSingleClick(button, () => play(action));
    return button;
  });
  byId("moves").replaceChildren(...buttons);
}

function showSettings() {
  for (const setting of ["side", "opponent", "seed"]) {
    if (byId(setting).value.trim() !== current[setting]) byId(setting).value = current[setting];
  }
  byId("about").textContent = match.opponent.about;
}

function show() {
  const { isOver, days, values } = match;
  const question = match.forecasts ? "what is the chance of rain?" : "what is the weather?";
  byId("prompt").textContent = isOver
    ? `The game is over, with an error of ${decimal(values.at(-1), PLACES)}`
    : `Day ${days.length + 1} of ${game.horizon}: ${question}`;
  byId("outlook").textContent = isOver ? "Final error" : "Expected final error";
  byId("value").textContent = decimal(values.at(-1), PLACES);
  byId("assumption").textContent = isOver
    ? "The curve shows how the error that you could expect led to it."
    : "If both sides play optimally from here.";
  byId("report").textContent = report(match);
  byId("undo").setAttribute("aria-disabled", days.length + earlier.length === 0);
  byId("hint").setAttribute("aria-pressed", showsHint);
  byId("moves").hidden = isOver;
  byId("advice").hidden = isOver || !showsHint;
  byId("ending").hidden = !isOver;
  if (isOver) showSplit();
  else showHint();
  showDays();
  drawBiases(byId("biases"), match.tallies);
  drawReliability(byId("reliability"), match.tallies);
  drawCourse(byId("course"), values, game.horizon);
}

function showHint() {
  const mix = match.optimalMix(match.side);
  mix.forEach((probability, action) => {
    const button = byId("moves").children[action];
    button.querySelector(".share").textContent = showsHint ? percent(probability) : "";
    button.style.setProperty("--share", showsHint ? probability : 0);
  });
  byId("advice").firstElementChild.textContent = advice(mix);
  byId("draw").firstChild.textContent = isMixed(mix) ? "Draw for me " : "Play it ";
}

function showDays() {
  const cells = Array.from({ length: game.horizon }, (_, index) => {
    const day = match.days[index];
    const number = element("span", "number", index + 1);
    if (!day) return element("li", index === match.days.length ? "today" : "", number);
    const { kind, symbol, label } = WEATHER[day.outcome];
    const forecast = game.forecasts[day.forecast].label;
    const marks = [element("span", "symbol", symbol), element("span", "said", forecast)];
    const cell = element("li", kind, number, ...marks);
    cell.setAttribute("aria-label", `Day ${index + 1}, forecast ${forecast}: ${label}`);
    return cell;
  });
  byId("days").replaceChildren(...cells);
}

function showSplit() {
  const { values, split } = match;
  // Rounding the running totals, and not the parts, makes the figures on the page add up.
  const totals = [0, 1, 2, 3].map((count) => values[0] + sum(split.slice(0, count)));
  const shown = [...totals, values.at(-1)].map((total) => Number(Number(total.toFixed(7)).toFixed(PLACES)));
  const largest = Math.max(...split.map(Math.abs), 1e-3);
  const row = (kind, name, meaning, figure, ...bar) =>
    element(
      "tr",
      kind,
      element("th", "", name, element("small", "note", meaning)),
      element("td", "figure", figure),
      element("td", "bar", ...bar),
    );
  const parts = PARTS.map((_, index) => shown[index + 1] - shown[index]);
  const rows = PARTS.map(([name, meaning], index) => {
    const part = parts[index];
    const bar = element("span", part < 0 ? "lowers" : "raises");
    bar.style.width = `${50 * Math.min(Math.abs(part) / largest, 1)}%`;
    const kind = part === 0 ? "" : part < 0 === match.forecasts ? "helped" : "hurt";
    return row(kind, name, meaning, decimal(part, PLACES, "+"), bar);
  });
  byId("split").tBodies[0].replaceChildren(
    row(
      "total",
      "The game's value",
      "The expected error if both sides play optimally.",
      decimal(shown[0], PLACES),
    ),
    ...rows,
    row("total", "Final error", "", decimal(shown[4], PLACES)),
  );
  byId("verdict").textContent = verdict(match, parts);
  byId("replay").textContent = `Replay with seed ${match.seed}`;
}

function showRules() {
  const { label } = game.forecasts.find(({ chance }) => chance > 0) ?? game.forecasts[0];
  byId("horizon").textContent = game.horizon === 1 ? "one day" : `${game.horizon} days`;
  byId("example").textContent =
    `${label}: rain adds 1\u00a0−\u00a0${label} to its bias, and a dry day takes away ${label}`;
  const { name, definition } = game.measure;
  byId("measure").textContent =
    `a total divided by ${game.horizon}. To get the total under the measure “${name}”, ${definition}`;
  byId("opening").textContent = decimal(game.optimal.values[0][0], PLACES);
  byId("table").style.setProperty(
    "--letters",
    Math.max(3, ...game.forecasts.map(({ label }) => label.length)),
  );
}

function listenToSettings() {
  const [side, opponent, seed] = ["side", "opponent", "seed"].map(byId);
  side.addEventListener("change", () => restart({ side: side.value, opponent: "optimal" }));
  opponent.addEventListener("change", () => restart({ opponent: opponent.value }));
  const takeSeed = () => seed.value.trim() === current.seed || restart(seeded(seed.value.trim()));
  seed.addEventListener("change", takeSeed);
  // A game under way is left alone until the whole seed is typed.
  seed.addEventListener("input", () => current.moves.length === 0 && seed.value.trim() && takeSeed());
  byId("setup").addEventListener("submit", (event) => {
    event.preventDefault();
    byId("prompt").focus();
  });
}

function listenToPlay() {
  const actions = {
    hint() {
      showsHint = !showsHint;
      open(current);
    },
    undo,
    new: () => restart(current.isSeedRandom ? seeded("") : {}),
    draw: () => play(null),
    replay: () => restart({}),
  };
  for (const id of ["hint", "new", "draw", "replay"]) onSingleClick(byId(id), actions[id]);
  byId("undo").addEventListener("click", undo);
  document.addEventListener("keydown", (event) => {
    if (event.ctrlKey || event.metaKey || event.altKey || event.repeat || event.target.closest("#setup"))
      return;
    const key = event.key.toLowerCase();
    const move = choices().findIndex((choice) => choice.key === key);
    const shortcut = Object.keys(actions).find((id) => byId(id).getAttribute("aria-keyshortcuts") === key);
    if (shortcut) actions[shortcut]();
    else if (move >= 0) play(move);
  });
}

showRules();
listenToSettings();
listenToPlay();
window.addEventListener("hashchange", openAddress);
openAddress();
