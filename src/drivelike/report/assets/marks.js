// Each vehicle's mark: a colour and a shape, which no other vehicle of its day has.

// All are dark enough for white numbers, and none can be taken for the red of a late stop.
const COLOURS = ["#2563d9", "#cf6a08", "#12855f", "#8b4fd1", "#0b87a8", "#b8437f", "#66801a", "#8a5a33"];
const NO_COLOUR = "#727e90";

const polygon = (corners, radius, turn) => Array.from({ length: corners }, (_, corner) => {
  const angle = 2 * Math.PI * (corner / corners + turn);
  return [radius * Math.sin(angle), -radius * Math.cos(angle)];
});
/** Outlines of about equal area, around the origin. */
const SHAPES = [polygon(24, 1, 0), polygon(4, 1.28, 1 / 8), polygon(4, 1.32, 0), polygon(5, 1.17, 0), polygon(6, 1.13, 1 / 4)];

function colourOf(mark) {
  if (mark == null) return NO_COLOUR;
  if (mark < COLOURS.length * SHAPES.length) return COLOURS[mark % COLOURS.length];
  return `hsl(${25 + ((mark * 118.414) % 310)} 62% 36%)`; // The golden section of the hues, without red.
}

const outlineOf = (mark) => SHAPES[Math.floor((mark ?? 0) / COLOURS.length) % SHAPES.length];

function markElement(mark) {
  const points = outlineOf(mark).map((corner) => corner.map((value) => value.toFixed(2))).join(" ");
  return shape("svg", { class: "mark", viewBox: "-1.35 -1.35 2.7 2.7", "aria-hidden": true },
    shape("polygon", { points, fill: colourOf(mark) }));
}
