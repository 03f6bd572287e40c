// The three pictures. Each fills an <svg> whose view box is 320 by 230.

const FRAME = { left: 46, right: 310, top: 12, bottom: 190 };
const LETTER_WIDTH = 7.5;
const LEAST_LABEL_WIDTH = 36;

const widthOf = (labels) => LETTER_WIDTH * Math.max(...labels.map((label) => `${label}`.length));

/** A decimal with a true minus sign, and with no sign if it rounds to 0. */
export function decimal(number, places, plus = "") {
  const digits = Math.abs(number).toFixed(places);
  if (Number(digits) === 0) return digits;
  return (number < 0 ? "−" : plus) + digits;
}

/** A cleared chart with these ranges. `x` and `y` turn data into the view box's units. */
function chart(svg, description, [left, right], [low, high], margin = FRAME.left) {
  svg.replaceChildren();
  svg.setAttribute("aria-label", description);
  const x = (value) => margin + ((value - left) / (right - left)) * (FRAME.right - margin);
  const y = (value) => FRAME.bottom - ((value - low) / (high - low)) * (FRAME.bottom - FRAME.top);

  function add(tag, kind, attributes, text = "") {
    const shape = document.createElementNS(svg.namespaceURI, tag);
    for (const [name, value] of Object.entries({ class: kind, ...attributes }))
      shape.setAttribute(name, value);
    shape.textContent = text;
    svg.append(shape);
  }

  const level = (kind, value) => add("line", kind, { x1: x(left), x2: x(right), y1: y(value), y2: y(value) });

  function axes(across, up, acrossTitle, upTitle) {
    // A label that would touch the one before it is left out.
    const width = Math.max(LEAST_LABEL_WIDTH, widthOf(across.map(([, label]) => label)) + 4);
    let free = 0;
    for (const [value, label] of across) {
      if (x(value) < free) continue;
      free = x(value) + width;
      add("text", "tick", { x: x(value), y: FRAME.bottom + 17 }, label);
    }
    for (const [value, label] of up) add("text", "tick end", { x: margin - 6, y: y(value) + 4 }, label);
    add("text", "tick", { x: (margin + FRAME.right) / 2, y: FRAME.bottom + 36 }, acrossTitle);
    add("text", "tick", { x: -(FRAME.top + FRAME.bottom) / 2, y: 11, transform: "rotate(-90)" }, upTitle);
  }

  return { x, y, add, level, axes };
}

/** The bars lie on their sides, so that each has room for its forecast and its figure. */
export function drawBiases(svg, tallies) {
  const reach = Math.max(1, ...tallies.map(({ bias }) => Math.ceil(Math.abs(bias) - 1e-9)));
  const listed = tallies.map(({ label, bias }) => `${decimal(bias, 2, "+")} at ${label}`);
  const labels = tallies.map(({ label }) => label);
  const { x, y, add, axes } = chart(
    svg,
    `Biases: ${listed.join(", ")}`,
    [-1.1 * reach, 1.1 * reach],
    [-0.5, tallies.length - 0.5],
    Math.min(widthOf(labels) + 24, FRAME.right / 2),
  );
  const ticks = [-reach, 0, reach];
  axes(
    ticks.map((bias) => [bias, decimal(bias, 0, "+")]),
    [...labels.entries()],
    "bias, in days",
    "forecast",
  );
  for (const bias of ticks)
    add("line", bias ? "grid" : "axis", { x1: x(bias), x2: x(bias), y1: FRAME.top, y2: FRAME.bottom });
  const height = Math.min(y(0) - y(0.7), 36);
  tallies.forEach(({ bias, count }, index) => {
    const box = {
      x: x(Math.min(bias, 0)),
      y: y(index) - height / 2,
      width: Math.abs(x(bias) - x(0)),
      height,
    };
    add("rect", bias > 0 ? "rain" : "dry", { ...box, rx: 2 });
    // The figure goes across the axis from its bar, where there is always room.
    const [anchor, offset] = bias < 0 ? ["start", 5] : ["end", -5];
    if (count > 0)
      add("text", `reading ${anchor}`, { x: x(0) + offset, y: y(index) + 4 }, decimal(bias, 2, "+"));
  });
}

export function drawReliability(svg, tallies) {
  const used = tallies.filter(({ count }) => count > 0);
  const listed = used.map(({ label, count, rainy }) => `rain on ${rainy} of ${count} days at ${label}`);
  const { x, y, add, level, axes } = chart(
    svg,
    `Reliability: ${listed.join(", ")}`,
    [-0.05, 1.05],
    [-0.09, 1.09],
  );
  axes(
    tallies.map(({ label, chance }) => [chance, label]),
    [0, 0.5, 1].map((value) => [value, ["0", "1/2", "1"][2 * value]]),
    "forecast",
    "share of rainy days",
  );
  for (const share of [0, 0.5, 1]) level("grid", share);
  add("line", "guide", { x1: x(0), y1: y(0), x2: x(1), y2: y(1) });
  for (const { chance, count, rainy, bias } of used) {
    const [cx, cy] = [x(chance), y(rainy / count)];
    add("line", "axis", { x1: cx, x2: cx, y1: y(chance), y2: cy });
    const kind = Math.abs(bias) < 1e-9 ? "point" : bias > 0 ? "rain" : "dry";
    add("circle", kind, { cx, cy, r: Math.min(7 + 2 * Math.sqrt(count), 15) });
    add("text", "count", { x: cx, y: cy + 4 }, count);
  }
}

export function drawCourse(svg, values, horizon) {
  const top = Math.ceil(5 * Math.max(...values, 0.01) * 1.25) / 5;
  const listed = values.map((value) => decimal(value, 3)).join(", ");
  const { x, y, add, level, axes } = chart(
    svg,
    `Expected final error by day: ${listed}`,
    [0, horizon],
    [0, top],
  );
  axes(
    Array.from({ length: horizon + 1 }, (_, day) => [day, day]),
    [0, top / 2, top].map((value) => [value, decimal(value, 1)]),
    "days played",
    "error",
  );
  for (const error of [0, top / 2, top]) level("grid", error);
  level("guide", values[0]);
  add("polyline", "course", { points: values.map((value, day) => `${x(day)},${y(value)}`).join(" ") });
  values.forEach((value, day) => {
    add("circle", "point", { cx: x(day), cy: y(value), r: day === values.length - 1 ? 5 : 2.5 });
  });
}
