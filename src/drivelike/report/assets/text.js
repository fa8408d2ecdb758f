// Elements and figures. Users' text only ever enters the page as text nodes.

const $ = (selector) => document.querySelector(selector);
const $$ = (selector) => [...document.querySelectorAll(selector)];

/** Attributes and children that are null or false are left out, so that either can be conditional. */
function fill(node, attributes, children) {
  const isGiven = (value) => value != null && value !== false;
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") node[name] = value;
    else if (isGiven(value)) node.setAttribute(name, value);
  }
  node.append(...children.filter(isGiven));
  return node;
}

const element = (tag, attributes = {}, ...children) => fill(document.createElement(tag), attributes, children);
const shape = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
const button = (label, onclick, attributes = {}) => element("button", { type: "button", onclick, ...attributes }, label);

const sum = (values) => values.reduce((total, value) => total + value, 0);
const largest = (values) => values.reduce((most, value) => Math.max(most, value), -Infinity);
const clamp = (value, low, high) => Math.max(low, Math.min(high, value));
const distinct = (values) => [...new Set(values)];
/** The items that pass the test, and the others. */
const split = (items, test) => [items.filter(test), items.filter((item) => !test(item))];
const alphabetically = new Intl.Collator("en", { numeric: true }).compare;

const decimals = (least, most = least) =>
  new Intl.NumberFormat("en", { minimumFractionDigits: least, maximumFractionDigits: most }).format;
const [count, amount, oneDecimal, hundredths] = [decimals(0, 1), decimals(0, 9), decimals(1), decimals(2)];
/** The nudge makes a half round up even where its float lies just below, as on the sheets. */
const tenths = (number) => oneDecimal(number + 1e-6);
const percent = (share) => `${Math.round(100 * share)}%`;
const plural = (number, noun) => `${count(number)} ${noun}${number === 1 ? "" : "s"}`;
const distance = (km) => (km < 0.9995 ? `${Math.round(1000 * km)} m` : `${count(km)} km`);
const dotted = (...parts) => parts.filter(Boolean).join(" · ");
const capitalized = (text) => text.charAt(0).toUpperCase() + text.slice(1);

const twoDigits = (number) => String(number).padStart(2, "0");
const duration = (seconds) => `${Math.floor(Math.round(seconds / 60) / 60)}:${twoDigits(Math.round(seconds / 60) % 60)} h`;
function clock(minutes) {
  const days = Math.floor(minutes / 1440);
  return `${twoDigits(Math.floor(minutes / 60) % 24)}:${twoDigits(minutes % 60)}${days ? ` +${days}` : ""}`;
}

/** A single measure goes without its name. */
function loadInWords(load = [], measures = [], capacity = []) {
  return load.map((own, index) => [
    measures.length > 1 ? `${measures[index]} ` : "", amount(own), capacity[index] == null ? "" : ` of ${amount(capacity[index])}`,
  ].join("")).join(", ");
}

const FONT = getComputedStyle(document.documentElement).fontFamily;
const ruler = document.createElement("canvas").getContext("2d");
const textWidth = (text, size) => Object.assign(ruler, { font: `${size} ${FONT}` }).measureText(text).width;
