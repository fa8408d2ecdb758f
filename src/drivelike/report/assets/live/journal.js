// The steps of the morning's work, kept in the browser for undo and across reloads.
// A large day's step is over a megabyte, which rules out localStorage.

const MOST_STEPS = 40;
const SHELF = "journal";
const INDEX = "index";

const settled = (request) => new Promise((resolve, reject) => {
  request.onsuccess = request.oncomplete = () => resolve(request.result);
  request.onerror = request.onabort = () => reject(request.error);
});

function openDatabase() {
  const request = indexedDB.open("drivelike");
  request.onupgradeneeded = () => request.result.createObjectStore(SHELF);
  return settled(request);
}

class Journal {
  /** Each has a `label`, its `price` and the keys of its `step` and of its day's `sources`. */
  entries = [];
  at = -1;
  #records = new Map();
  #unsaved = new Set();
  #database = null;
  #tabs = new BroadcastChannel(SHELF);
  #onUnsaved;

  /** `onChange` hears that another tab has worked on it, and `onUnsaved` that the browser will not store it. */
  constructor(onChange, onUnsaved) {
    this.#onUnsaved = onUnsaved;
    this.#tabs.onmessage = () => this.load().then(onChange);
  }

  get current() {
    return this.entries[this.at];
  }

  get isSaved() {
    return this.#unsaved.size === 0;
  }

  async load() {
    try {
      this.#database ??= await openDatabase();
      Object.assign(this, await this.#stored(INDEX));
    } catch {
      this.#onUnsaved();
    }
  }

  async read(key) {
    if (!this.#records.has(key)) this.#records.set(key, await this.#stored(key));
    return this.#records.get(key);
  }

  /** What had been undone is dropped. Without `sources`, the step has those of the one before. */
  async add(entry, step, sources) {
    const keep = (record) => {
      const key = crypto.getRandomValues(new Uint32Array(2)).join("-");
      this.#records.set(key, record);
      this.#unsaved.add(key);
      return key;
    };
    const keys = { step: keep(step), sources: sources ? keep(sources) : this.current.sources };
    this.entries = [...this.entries.slice(0, this.at + 1), { ...entry, ...keys }].slice(-MOST_STEPS);
    await this.goTo(this.entries.length - 1);
  }

  async clear() {
    this.entries = [];
    await this.goTo(-1);
  }

  /** One transaction, so that the stored index never names a step that is not there. */
  async goTo(at) {
    this.at = at;
    const wanted = new Set([INDEX, ...this.entries.flatMap(({ step, sources }) => [step, sources])]);
    for (const key of this.#records.keys()) if (!wanted.has(key)) this.#records.delete(key);
    try {
      const transaction = this.#database.transaction(SHELF, "readwrite");
      const shelf = transaction.objectStore(SHELF);
      shelf.getAllKeys().onsuccess = ({ target }) => target.result.filter((key) => !wanted.has(key)).forEach((key) => shelf.delete(key));
      for (const key of this.#unsaved) if (wanted.has(key)) shelf.put(this.#records.get(key), key);
      shelf.put({ entries: this.entries, at }, INDEX);
      await settled(transaction);
      this.#unsaved.clear();
      this.#tabs.postMessage(null);
    } catch {
      this.#onUnsaved();
    }
  }

  #stored(key) {
    return settled(this.#database.transaction(SHELF).objectStore(SHELF).get(key));
  }
}
