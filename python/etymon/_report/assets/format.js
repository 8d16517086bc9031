// Text and elements. The program's text only ever becomes text nodes, never markup.

/** Makes an element. Children that are null, undefined or false are left out. */
function make(tag, className, ...children) {
  const element = document.createElement(tag);
  if (className) element.className = className;
  element.append(...children.flat().filter((child) => child || child === 0));
  return element;
}

const span = (className, ...children) => make("span", className, ...children);

function button(className, action, ...children) {
  const element = make("button", className, ...children);
  element.addEventListener("click", action);
  return element;
}

const count = (number, noun) => `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;

const joined = (items, separator) => items.flatMap((item, i) => (i ? [separator, item] : [item]));

const TIME_UNITS = Object.entries({ s: 1, ms: 1e3, µs: 1e6, ns: 1e9 });

function formatTime(seconds) {
  const [unit, scale] = TIME_UNITS.find(([, each]) => seconds * each >= 1) ?? TIME_UNITS.at(-1);
  const value = seconds * scale;
  return `${value.toFixed(value >= 100 ? 0 : value >= 10 ? 1 : 2)} ${unit}`;
}

/** An error is a multiple of its tolerance. */
function formatError(error) {
  if (error === Infinity) return "NaN";
  if (error >= 1e4) return `${error.toExponential(0).replace("+", "")}×`;
  if (error > 0 && error < 0.01) return "<0.01×";
  return `${error >= 10 ? Math.round(error) : Number(error.toFixed(2))}×`;
}

const shortType = (type) => type.replace(/^tensor<(.*)>$/, "$1").replace(/^!tosa\./, "");

const shortName = (name) => name.replace(/^(aten|tosa)\./, "").replace(/\.default$/, "");

const KEYWORDS =
  "and as assert async await break class continue def del elif else except False finally for " +
  "from global if import in is lambda None nonlocal not or pass raise return True try while " +
  "with yield";
const TOKENS = [
  ["comment", /#.*/],
  ["string", /"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'/],
  ["keyword", new RegExp(`\\b(?:${KEYWORDS.replaceAll(" ", "|")})\\b`)],
  ["number", /\b\d[\d._]*(?:e-?\d+)?\b/],
  ["definition", /(?<=\b(?:def|class) )\w+/],
];
const TOKEN = new RegExp(TOKENS.map(([, pattern]) => `(${pattern.source})`).join("|"), "g");

/** Colours one line of Python. */
function highlight(text) {
  const parts = [];
  let end = 0;
  for (const match of text.matchAll(TOKEN)) {
    const [className] = TOKENS[match.slice(1).findIndex(Boolean)];
    parts.push(text.slice(end, match.index), span(className, match[0]));
    end = match.index + match[0].length;
  }
  return [...parts, text.slice(end)];
}
