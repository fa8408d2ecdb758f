// Finding routes and stops by what the user types.

/** Without case or accents, which nobody types into a search. */
const folded = (text) => text.normalize("NFD").replace(/\p{M}/gu, "").toLowerCase();
const wordsIn = (query) => folded(query).split(/\s+/).filter(Boolean);

/** The items whose text has these words in a row and whole, so that "Van 3" is not Van 30; or else anywhere. */
function matching(items, words, textOf) {
  if (!words.length) return items;
  const escaped = words.map((word) => word.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"));
  const phrase = new RegExp(`(?<![\\p{L}\\d])${escaped.join("\\s+")}(?!\\d)`, "u");
  const exact = /\d$/.test(words.at(-1)) ? items.filter((item) => phrase.test(textOf(item))) : [];
  return exact.length ? exact : items.filter((item) => words.every((word) => textOf(item).includes(word)));
}

function filtered(rows, { search, depot, troubled }) {
  const namesOf = (row) => folded(dotted(row.name, row.driver, row.depot));
  // A lone digit is part of nearly every date, so it never stands for one.
  const isDate = (word) => /^[\d-]{4,}$/.test(word) && rows.some((row) => row.date?.includes(word));
  const [dates, names] = split(wordsIn(search), isDate);
  return matching(rows, names, namesOf).filter((row) =>
    (!depot || row.depot === depot) &&
    (!troubled || row.late || row.drivenLate || row.warnings) &&
    dates.every((date) => row.date?.includes(date) || namesOf(row).includes(date)));
}
