// A game in the page's address, so that a reload, Back and a link all lead to it:
// #game=1c291ca3&side=forecaster&opponent=coin&seed=7&moves=2-d-1
//
// `game` stands for the forecasts, the horizon and the measure. A move is written as its key.

const DRAWN = "d";

/** Forecasts are numbered from 1, and the weather from 0. */
export const moveKey = (side, action) => `${side === "forecaster" ? action + 1 : action}`;

export function addressOf(game, { side, opponent, seed, moves }) {
  const keys = moves.map((action) => (action === null ? DRAWN : moveKey(side, action)));
  return `#${new URLSearchParams({ game: game.id, side, opponent, seed, moves: keys.join("-") })}`;
}

/** The settings and moves in an address; the page's own stand for those left out. Throws if they do not fit. */
export function readAddress(game, address) {
  const given = new URLSearchParams(address.slice(1));
  if ((given.get("game") ?? game.id) !== game.id)
    throw new RangeError("it is for other forecasts, another number of days or another measure");
  const side = given.get("side") ?? game.side;
  if (!Object.hasOwn(game.opponents, side)) throw new RangeError(`there is no side “${side}”`);
  const opponent = given.get("opponent") ?? (side === game.side ? game.opponent : "optimal");
  if (!game.opponents[side].some(({ name }) => name === opponent))
    throw new RangeError(`the ${side} has no opponent “${opponent}” here`);
  const actions = new Map(game.optimal[side][0][0].map((_, action) => [moveKey(side, action), action]));
  actions.set(DRAWN, null);
  const keys = given.get("moves") ? given.get("moves").split("-") : [];
  const unknown = keys.find((key) => !actions.has(key));
  if (unknown !== undefined) throw new RangeError(`there is no move “${unknown}”`);
  if (keys.length > game.horizon) throw new RangeError("it has more moves than the game has days");
  const seed = given.get("seed") || game.seed;
  if (keys.length > 0 && !seed) throw new RangeError("it has moves, but no seed");
  return { side, opponent, seed, moves: keys.map((key) => actions.get(key)) };
}
