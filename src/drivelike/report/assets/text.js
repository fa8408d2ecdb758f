// Elements, figures and colours. Users' text only ever enters the page as text nodes.

const $ = (selector) => document.querySelector(selector);

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (value != null) node.setAttribute(name, value);
  }
  node.append(...children);
  return node;
}

const element = (tag, attributes = {}, ...children) => fill(document.createElement(tag), attributes, children);
const shape = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

const sum = (values) => values.reduce((total, value) => total + value, 0);
const largest = (values) => values.reduce((most, value) => Math.max(most, value), -Infinity);
const clamp = (value, low, high) => Math.max(low, Math.min(high, value));

const count = new Intl.NumberFormat("en", { maximumFractionDigits: 1 }).format;
const percent = (share) => `${Math.round(100 * share)}%`;
const plural = (number, noun) => `${count(number)} ${noun}${number === 1 ? "" : "s"}`;
const distance = (km) => (km < 0.9995 ? `${Math.round(1000 * km)} m` : `${count(km)} km`);
const clock = (minutes) => `${Math.floor(minutes / 60)}:${String(minutes % 60).padStart(2, "0")}`;
const hours = (seconds) => `${clock(Math.round(seconds / 60))} h`;

// All are dark enough for white numbers, and none can be taken for the red of a late stop.
const COLOURS = [
  "#2f6fde", "#d9730d", "#149169", "#8b57d6", "#a38500", "#0d8fb0",
  "#b5527c", "#5f9420", "#5059c9", "#9c6238", "#0f8a8a", "#b04fc0",
];
const colourOf = (index) => (index < 0 ? "#8792a2" : COLOURS[index % COLOURS.length]);
