// One game, read from the solver's tables. It keeps the same accounts as play/match.py.
//
// A table has a row for each state of each day. `mixes[day][row]` holds a side's probabilities, and
// `next[day][row][2 * forecast + outcome]` is the next day's row.

export const sum = (numbers) => numbers.reduce((total, number) => total + number, 0);

const mean = (mix, term) => sum(mix.map((probability, action) => probability * term(action)));

/** A number in [0, 1) that depends on these words alone, so that undo and replay meet the same draws. */
function uniform(...words) {
  let hash = 0;
  for (const character of words.join(" ")) {
    hash = Math.imul(hash ^ character.codePointAt(0), 0x9e3779b1) + 1;
    hash = Math.imul(hash ^ (hash >>> 16), 0x85ebca6b);
    hash ^= hash >>> 13;
  }
  return (hash >>> 0) / 2 ** 32;
}

/** The action that a uniform number selects; never one of probability 0. */
function draw(mix, number) {
  let chosen = 0;
  let left = number;
  mix.forEach((probability, action) => {
    if (probability > 0 && left >= 0) chosen = action;
    left -= probability;
  });
  return chosen;
}

export class Match {
  /** `moves` are the person's so far, each an action or null for a draw from the optimal mix. */
  constructor(game, { side, opponent, seed, moves }) {
    this.game = game;
    this.side = side;
    this.otherSide = side === "forecaster" ? "adversary" : "forecaster";
    // The optimal opponent has no table of its own.
    this.opponent = {
      mixes: game.optimal[this.otherSide],
      next: game.optimal.next,
      ...game.opponents[side].find(({ name }) => name === opponent),
    };
    this.seed = seed;
    this.days = [];
    for (const choice of moves) this.play(choice);
  }

  get forecasts() {
    return this.side === "forecaster";
  }

  get isOver() {
    return this.days.length === this.game.horizon;
  }

  /** Today's row in the table of optimal play, and in the opponent's. */
  get rows() {
    return this.days.at(-1)?.rows ?? { optimal: 0, opponent: 0 };
  }

  /** The expected final error under optimal play, before the first day and after each one. */
  get values() {
    return [this.game.optimal.values[0][0], ...this.days.map((day) => day.value)];
  }

  /** For each forecast: the days on which it was made, how many were rainy, and its bias. */
  get tallies() {
    return this.game.forecasts.map(({ label, chance }, forecast) => {
      const days = this.days.filter((day) => day.forecast === forecast);
      const rainy = sum(days.map((day) => day.outcome));
      return { label, chance, count: days.length, rainy, bias: rainy - days.length * chance };
    });
  }

  /** What each of the four causes has added to the error. */
  get split() {
    return [0, 1, 2, 3].map((part) => sum(this.days.map((day) => day.split[part])));
  }

  optimalMix(side) {
    return this.game.optimal[side][this.days.length][this.rows.optimal];
  }

  /**
   * Play a day; if `choice` is null, by a draw from the optimal mix.
   * The opponent's move depends on the seed and on earlier days, never on `choice`.
   */
  play(choice) {
    const today = this.days.length;
    const { game, opponent, rows } = this;
    const best = this.optimalMix(this.side);
    const own = choice === null ? best : best.map((_, action) => Number(action === choice));
    const mix = opponent.mixes[today][rows.opponent];
    const action = draw(own, uniform(this.seed, today, "player"));
    const reply = draw(mix, uniform(this.seed, today, "opponent"));

    const move = (yours, theirs) => (this.forecasts ? 2 * yours + theirs : 2 * theirs + yours);
    const next = game.optimal.next[today][rows.optimal];
    const after = (yours, theirs) => game.optimal.values[today + 1][next[move(yours, theirs)]];
    const against = (theirs) => mean(own, (yours) => after(yours, theirs));
    const before = game.optimal.values[today][rows.optimal];
    const expected = mean(mix, against);
    const worse = this.forecasts ? Math.max : Math.min;
    const punished = worse(expected, mean(this.optimalMix(this.otherSide), against));
    const value = after(action, reply);
    const played = move(action, reply);
    this.days.push({
      forecast: played >> 1,
      outcome: played & 1,
      isInOptimalMix: best[action] > 0,
      mix,
      value,
      split: [punished - before, expected - punished, value - against(reply), against(reply) - expected],
      rows: { optimal: next[played], opponent: opponent.next[today][rows.opponent][played] },
    });
  }
}
