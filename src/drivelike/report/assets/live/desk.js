// The dispatcher's desk: the step on show, and the ways to the next one or to an earlier one.

const UNSAVED = "This browser will not store the plan, so a reload would lose it. Download the table to keep it.";

class Desk {
  step = null;
  view;
  #journal = new Journal(() => this.#show(), () => (this.#isStoring = false));
  #isStoring = true;
  #isBusy = false;
  #onEmpty;

  /** `onEmpty` hears that there is no plan. */
  constructor(view, onEmpty) {
    [this.view, this.#onEmpty] = [view, onEmpty];
    $("#undo").onclick = () => this.#goTo(this.#journal.at - 1);
    $("#redo").onclick = () => this.#goTo(this.#journal.at + 1);
    $("#banner button").onclick = () => this.#warn([]);
    $("#forget").onclick = async () => {
      if (!confirm("Remove the plan and all its steps from this browser?")) return;
      await this.#journal.clear();
      location.reload();
    };
    addEventListener("keydown", (event) => {
      if (!(event.ctrlKey || event.metaKey) || event.target.closest("input, dialog")) return;
      const button = { z: event.shiftKey ? "#redo" : "#undo", y: "#redo" }[event.key.toLowerCase()];
      if (!button) return;
      event.preventDefault();
      $(button).click();
    });
    addEventListener("beforeunload", (event) => (this.#isBusy || !this.#journal.isSaved) && event.preventDefault());
    this.#journal.load().then(() => this.#show());
  }

  /** Plans a day from its files. An earlier day stays behind it, to go back to. */
  async begin(request) {
    const { table, vehicles, matrix, capacity } = request;
    // The plan's table holds the rules of the vehicles that go out. Idle ones are only in their own file.
    const sources = { title: table.name, vehicles, matrix, capacity: vehicles && capacity };
    await this.#working("Planning…", async () => {
      await this.#journal.add({ label: `Planned ${table.name}` }, await requestStep(request), sources);
    });
  }

  /** `changes` are those that the server takes, `row` tells the day, and `subjects` are the stops that were named. */
  async change(label, changes, row, subjects = []) {
    await this.#working("Working it out…", async () => {
      const [before, entry] = [this.step, this.#journal.current];
      const { title, ...sources } = await this.#journal.read(entry.sources);
      const table = await upload(await fileOf(before, before.suffix, "plan"));
      const hasOtherDays = this.view.rows.some(({ date }) => date !== row?.date);
      const step = await requestStep({ table, kind: "plan", date: hasOtherDays ? row?.date : undefined, ...sources, ...changes });
      if (this.#journal.current?.step !== entry.step) throw new Error("The plan was changed in another tab meanwhile. Try again.");
      await this.#journal.add({ label, price: priceOf(before, step, subjects) }, step);
    });
  }

  /** For a change that has no form to show a refusal in. */
  attempt(...change) {
    return this.change(...change).catch(({ message }) => this.#warn([message], true));
  }

  async #working(text, work) {
    if (this.#isBusy) throw new Error("The last change is still being worked out.");
    this.#setBusy(true);
    for (const node of $$("#status, dialog[open] .progress")) node.textContent = text;
    try {
      await work();
      await this.#show(true);
      // The button that was pressed is gone, so the keyboard goes on from the chosen stop.
      setTimeout(() => document.activeElement === document.body && $("#stop-list [tabindex='0']")?.focus({ preventScroll: true }));
    } finally {
      this.#setBusy(false);
      for (const node of $$(".progress")) node.textContent = "";
    }
  }

  #setBusy(isBusy) {
    this.#isBusy = isBusy;
    document.body.classList.toggle("busy", isBusy);
    for (const submit of $$("dialog .primary")) submit.disabled = isBusy;
    this.#showPosition();
  }

  async #goTo(at) {
    if (this.#isBusy) return;
    await this.#journal.goTo(at);
    await this.#show();
  }

  async #show(isNew = false) {
    const entry = this.#journal.current;
    const [step, sources] = entry ? await Promise.all([entry.step, entry.sources].map((key) => this.#journal.read(key))) : [];
    if (entry !== this.#journal.current) return;
    this.step = step;
    document.body.classList.toggle("planned", Boolean(step));
    const warnings = isNew ? step.notices.filter(([, isUrgent]) => isUrgent).map(([text]) => text) : [];
    this.#warn(this.#isStoring ? warnings : [UNSAVED, ...warnings]);
    if (!step) return this.#onEmpty();
    $("#notices").replaceChildren(...step.notices.map(([text, isUrgent]) => element("li", { class: isUrgent && "flagged" }, text)));
    await this.view.show({ ...step.report, title: sources.title });
    this.#showPosition();
  }

  #showPosition() {
    const { entries, at, current } = this.#journal;
    $("#undo").disabled = this.#isBusy || at < 1;
    $("#redo").disabled = this.#isBusy || at === entries.length - 1;
    if (current && !this.#isBusy) $("#status").replaceChildren(element("b", {}, current.label), ...priceTags(current.price));
    $("#steps").replaceChildren(...entries.map(({ label, price }, index) =>
      element("li", { "aria-current": index === at }, button(label, () => this.#goTo(index), { class: "link" }), ...priceTags(price))));
  }

  #warn(texts, isRefusal = false) {
    Object.assign($("#banner"), { hidden: !texts.length, className: isRefusal ? "refused" : "" });
    $("#banner ul").replaceChildren(...texts.map((text) => element("li", {}, text)));
  }
}
