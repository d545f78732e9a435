// The form in which a reader types a row. Users' text only ever becomes textContent.
const form = document.getElementById("try");
const DECIMAL = /^[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?$/i;
const MOST_LISTED = 12; // trees or rules

function readField(field) {
  const text = field.value.trim().replace("−", "-");
  const name = model.names[field.name];
  if (text === "" || text === "?") return NaN;
  if (!DECIMAL.test(text)) throw new RangeError(`${name} must be a number such as 21.5, with a point for decimals.`);
  const value = Number(text);
  const { low, high } = model.type;
  if (isFloat && !Number.isFinite(Math.fround(value))) throw new RangeError(`${name} is too large for a float.`);
  if (!isFloat && !(Number.isInteger(value) && low <= value && value <= high)) {
    throw new RangeError(`${name} must be a whole number from ${low} to ${high}.`);
  }
  return value;
}

// The shortest decimal that means this value, in the units of the feature's name.
function numberText(feature, value) {
  const derived = model.derived[feature - model.columns.length];
  if (derived?.terms) return String(Number((value / 2 ** Math.min(...derived.terms.map(term => term.exponent))).toPrecision(7)));
  if (derived || !isFloat) return String(value);
  const digits = [1, 2, 3, 4, 5, 6, 7, 8].find(digits => Math.fround(value.toPrecision(digits)) === value) ?? 9;
  return String(Number(value.toPrecision(digits)));
}

function stepText({ feature, test, goesLeft }, values) {
  const name = model.names[feature];
  const value = values[feature];
  if (Number.isNaN(value)) return `${name} is missing`;
  if (Array.isArray(test)) return `${name} is ${model.columns[feature].levels[value]}`;
  const side = Number(test) === Infinity ? "" : ` (${goesLeft ? "≤" : ">"} ${numberText(feature, Number(test))})`;
  return `${name} is ${numberText(feature, value)}${side}`;
}

// A many-way split is a chain of tests that all read alike, so it is said once.
function pathSteps(path, values) {
  return path.map(step => stepText(step, values)).filter((text, at, all) => text !== all[at - 1]);
}

function meets({ feature, low, high, levels, missing }, values) {
  const value = values[feature];
  if (Number.isNaN(value)) return missing;
  return levels ? levels.includes(value) : value <= Number(high) && (low === null || value > Number(low));
}

const quantity = score => String(Number((score * model.scale).toPrecision(10)));

function voteText(scores) {
  if (!model.classes.length) return `adds ${quantity(scores[0])}`;
  const most = Math.max(...scores);
  const at = scores.indexOf(most > 0 ? most : Math.min(...scores));
  return scores[at] ? `adds ${scores[at]} to ${model.classes[at]}` : "adds nothing";
}

function reasons({ values, parts }) {
  if (model.network) return [`The network answered after stage ${parts[0].stage} of ${model.network.stages.length}.`];
  if (model.rules.length) {
    const met = [...model.rules.entries()].filter(([, rule]) => rule.conditions.every(condition => meets(condition, values)));
    const lines = met.map(([at, rule]) => `Rule ${at + 1}: ${rule.text.join(" and ")} → ${model.classes[rule.answer]}`);
    return lines.length ? lines : ["The row meets no rule, so it gets the default answer."];
  }
  if (parts.length === 1) return pathSteps(parts[0].path, values);
  return parts.map(({ path, scores }, at) => `Tree ${at + 1}: ${[...pathSteps(path, values), voteText(scores)].join(" → ")}`);
}

function totalsText({ parts, totals }) {
  if (!model.classes.length || (parts.length === 1 && !model.network)) return "";
  const leaders = [...totals.keys()].sort((a, b) => totals[b] - totals[a]).slice(0, 5);
  return `Totals: ${leaders.map(at => `${totals[at]} for ${model.classes[at]}`).join(", ")}`;
}

function show(answer, lines = [], totals = "") {
  const isCut = lines.length > MOST_LISTED && (model.trees.length > 1 || model.rules.length);
  const shown = isCut ? [...lines.slice(0, MOST_LISTED), `and ${lines.length - MOST_LISTED} more`] : lines;
  document.getElementById("answer").textContent = answer;
  document.getElementById("path").replaceChildren(...shown.map(textContent => Object.assign(document.createElement("li"), { textContent })));
  document.getElementById("totals").textContent = totals;
}

function update() {
  const x = model.columns.map(() => NaN);
  try {
    for (const field of form.querySelectorAll("[name]")) x[field.name] = readField(field);
  } catch (error) {
    return show(error.message);
  }
  const result = predict(x);
  const answer = model.classes.length ? model.classes[result.answer] : quantity(result.answer);
  show(`${model.target} = ${answer}`, reasons(result), totalsText(result));
}

form.oninput = form.onchange = update;
form.onsubmit = () => false;
update();
