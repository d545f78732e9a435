// The host's predictor, for one row: numbers, level codes, and NaN for a missing value.
// Every whole number here is far below 2**53, so doubles hold it exactly.
const model = JSON.parse(document.getElementById("model").textContent);
const isFloat = model.type.name === "float";
const clamp = (value, low, high) => Math.min(Math.max(value, low), high);
const total = values => values.reduce((sum, value) => sum + value, 0);
const scaledFloat = (value, exponent) => (Number.isNaN(value) ? Infinity : Math.trunc(Math.fround(value) * 2 ** exponent));

// How each kind of derived input is worked out.
const DERIVED = {
  sum: ({ terms }, x) =>
    total(terms.map(({ column, sign, exponent }) => {
      if (isFloat) return sign * clamp(scaledFloat(x[column], exponent), -32767, 32767);
      return sign * (Number.isNaN(x[column]) ? model.type.high : x[column]) * 2 ** exponent;
    })),
  distance: ({ prototypes, shift }, x) => Math.min(nearest(prototypes, x).distance >> shift, Number(model.type.high), 32767),
  nearest: ({ prototypes, classes }, x) => classes[nearest(prototypes, x).which],
};

// One coordinate of a point, as in model/prototypes/metric.py.
function coordinate({ column, curve, exponent, least, gain, base, optional, levels }, x) {
  const isMissing = Number.isNaN(x[column]) || x[column] === model.type.missing;
  const known = isMissing ? model.type.missing : x[column];
  const whole = isFloat ? clamp(scaledFloat(x[column], exponent), -(2 ** 23), 2 ** 23) : known;
  if (curve === "levels") return levels[whole] ?? levels.at(-1);
  if (optional && isMissing) return 128;
  let steps = clamp(Math.floor((whole - least) * 2 ** (isFloat ? 0 : exponent)), 0, 32767);
  if (curve === "log") {
    const power = 31 - Math.clz32(steps + 1);
    steps = (power << 8) + ((((steps + 1) << 8) >> power) & 255);
  }
  return clamp(((steps * gain) >> 8) - base, 0, 255);
}

function nearest({ metric, centres, weights, handicaps, slack }, x) {
  const axes = metric.axes.map(axis => coordinate(axis, x));
  const mixed = metric.mixes.map(mix => clamp(128 + (total(mix.map((weight, at) => weight * (axes[at] - 128))) >> 4), 0, 255));
  const point = metric.only_mixes ? mixed : [...axes, ...mixed];
  const distances = centres.map((centre, which) => {
    const terms = centre.map((middle, at) => Math.min((Math.abs(point[at] - middle) * (weights[which]?.[at] ?? 16)) >> 4, 255));
    return total(terms.map(term => Math.max(term - slack, 0))) + (handicaps[which] ?? 0);
  });
  const distance = Math.min(...distances);
  return { distance, which: distances.indexOf(distance) };
}

function featureValues(x) {
  const inputs = model.columns.map(({ levels, optional }, at) => {
    const value = isFloat ? Math.fround(x[at]) : x[at];
    return !levels && optional && value === model.type.missing ? NaN : value;
  });
  return [...inputs, ...model.derived.map(derived => DERIVED[derived.kind](derived, x))];
}

function walk(tree, values) {
  const path = [];
  let node = tree[0];
  while (Array.isArray(node)) {
    const [feature, test, missingLeft, left, right] = node;
    const value = values[feature];
    const goesLeft = Number.isNaN(value) ? missingLeft : Array.isArray(test) ? test.includes(value) : value <= Number(test);
    path.push({ feature, test, goesLeft });
    node = tree[goesLeft ? left : right];
  }
  return { path, scores: model.scores[node] };
}

function runNetwork({ inputs, stages, shift }, x) {
  const values = inputs.map(({ column, exponent, centre }) => {
    const known = Number.isNaN(x[column]) ? model.type.missing : x[column];
    const whole = isFloat ? scaledFloat(x[column], exponent) : Math.floor(known * 2 ** exponent);
    return clamp(whole - centre, -128, 127);
  });
  const sum = ({ sources, weights, bias }) =>
    Math.floor(total(sources.map((source, at) => values[source] * weights[at])) / 2 ** shift) + 8 * bias;
  let scores = model.bias.map(() => 0);
  for (const [at, stage] of stages.entries()) {
    values.push(...stage.hidden.map(unit => clamp(sum(unit), 0, 127)));
    scores = scores.map((score, output) => score + sum(stage.totals[output]));
    const [first, second = first] = [...scores].sort((a, b) => b - a);
    if (first - second >= stage.lead) return { stage: at + 1, scores };
  }
}

function predict(x) {
  const values = featureValues(x);
  const parts = model.network ? [runNetwork(model.network, x)] : model.trees.map(tree => walk(tree, values));
  const totals = model.bias.map((bias, output) => bias + total(parts.map(part => part.scores[output])));
  return { values, parts, totals, answer: model.classes.length ? totals.indexOf(Math.max(...totals)) : totals[0] };
}
