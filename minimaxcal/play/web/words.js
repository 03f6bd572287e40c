// The sentences that depend on how the game has gone.

import { decimal } from "./charts.js";

export const PLACES = 4;

export function percent(probability) {
  const rounded = Math.round(100 * probability);
  if (rounded === 0 && probability > 0) return "under 1%";
  return rounded === 100 && probability < 1 ? "over 99%" : `${rounded}%`;
}

export const isMixed = (mix) => mix.filter((probability) => probability > 0).length > 1;

export function advice(mix) {
  return isMixed(mix)
    ? "The optimal mix: draw your move at random, with these probabilities. A move picked by hand can be a mistake."
    : "Today one move is enough: the one marked 100%.";
}

/** What happened on the last day played. */
export function report(match) {
  const day = match.days.at(-1);
  if (!day) return `You want a ${match.forecasts ? "low" : "high"} error.`;
  const { forecasts } = match.game;
  const forecast = forecasts[day.forecast].label;
  const weather = day.outcome ? "it rained" : "it stayed dry";
  const shares = forecasts
    .map(({ label }, action) => day.mix[action] > 0 && `${label} (probability ${percent(day.mix[action])})`)
    .filter(Boolean);
  const drew = isMixed(day.mix) ? `It drew from ${shares.join(" and ")}.` : "It used no randomness.";
  const events = match.forecasts
    ? `You said ${forecast}, and ${weather}. The adversary's probability of rain was ${percent(day.mix[1])}.`
    : `The forecaster said ${forecast}, and ${weather}. ${drew}`;
  const given = decimal(Math.abs(day.split[0]), PLACES);
  if (!Number(given)) return `${events} Your move gave nothing away.`;
  const why = day.isInOptimalMix
    ? " The hint lists it, but this opponent's play was strong against it. Only a random draw from the mix is always safe."
    : "";
  return `${events} Your move gave away ${given}.${why}`;
}

/** How to read the signs that these parts of the error have. */
export function verdict(match, parts) {
  const effects = [
    [-1, `minus sign ${match.forecasts ? "helped" : "hurt"}`],
    [1, `plus sign ${match.forecasts ? "hurt" : "helped"}`],
  ];
  const seen = effects.filter(([sign]) => parts.some((part) => Math.sign(part) === sign));
  return (
    seen.map(([, effect]) => `A ${effect} you.`).join(" ") || "Neither mistakes nor luck moved the error."
  );
}
