// A pane: a list that makes elements only for the rows in view, with a map of the whole beside it.

const ROW_HEIGHT = 20;
const SPARE_ROWS = 8;

/** What all panes show. `levels` is what `relate` gives for `selection`. */
const view = {
  selection: null,
  levels: new Map(),
  matches: new Set(),
  heat: null,
  constants: false,
};

class Pane {
  /** `list` gives the items to show, `draw` the content of one, and `select` hears of a choice. */
  constructor(id, { title, empty, list, draw, select }) {
    Object.assign(this, { id, list, draw, select, cursor: null, elements: new Map() });
    this.subtitle = span("text faint");
    this.status = span("faint");
    this.sheet = make("div", "sheet");
    this.scroller = make("div", "scroller", this.sheet);
    this.scroller.tabIndex = 0;
    this.scroller.dataset.empty = empty;
    this.scroller.setAttribute("role", id === "modules" ? "tree" : "listbox");
    this.scroller.setAttribute("aria-label", title);
    this.map = make("canvas", "map");
    const step = (direction, sign, name) => {
      const element = button("step", () => this.stepLit(direction), sign);
      element.tabIndex = -1;
      element.title = element.ariaLabel = `${name} lit row`;
      return element;
    };
    const steps = [step(-1, "↑", "Previous"), step(1, "↓", "Next")];
    this.element = document.getElementById(id);
    this.element.append(
      make("header", "", make("h2", "", title), this.subtitle, this.status, steps),
      make("div", "body", this.scroller, this.map),
    );

    this.scroller.addEventListener("scroll", () => this.drawRows());
    this.sheet.addEventListener("click", (event) => {
      const item = this.items[event.target.closest(".row")?.dataset.position];
      // Dragging over text selects the text, which drawing the row again would undo.
      if (item && item.kind !== HEADING && getSelection().isCollapsed) select(item, this);
    });
    this.map.addEventListener("click", (event) => {
      this.centre((event.offsetY / this.map.clientHeight) * this.mapRows);
    });
    this.reload();
    new ResizeObserver(() => this.redraw()).observe(this.scroller);
  }

  /** Takes the items anew, and keeps the cursor's row where it is on the screen. */
  reload() {
    const items = this.list();
    if (items.length === this.items?.length && items.every((item, i) => item === this.items[i]))
      return;
    const before = this.positions?.get(this.cursor);
    const top = this.scroller.scrollTop;
    this.items = items;
    this.positions = new Map();
    items.forEach((item, position) => this.positions.set(item, position));
    this.sheet.style.height = `${this.items.length * ROW_HEIGHT}px`;
    this.scroller.classList.toggle("empty", !this.items.length);
    const shift = this.positions.get(this.cursor) - before;
    if (shift) this.scroller.scrollTop = top + shift * ROW_HEIGHT;
  }

  /** The items of this pane that are in a set, or are keys of a map. */
  among(collection) {
    return [...collection.keys()].filter((item) => this.positions.has(item));
  }

  redraw() {
    this.longest = this.items.reduce((most, item) => Math.max(most, item[view.heat] ?? 0), 0);
    const lit = this.among(view.levels).length;
    this.status.textContent = lit ? `${lit.toLocaleString("en")} lit` : "";
    this.element.classList.toggle("has-lit", lit > 0);
    this.sheet.replaceChildren();
    this.elements.clear();
    this.drawRows();
    this.drawMap();
  }

  get rowsInView() {
    return Math.max(1, Math.floor(this.scroller.clientHeight / ROW_HEIGHT));
  }

  get mapRows() {
    return Math.max(this.items.length, this.scroller.clientHeight / ROW_HEIGHT);
  }

  isInView(position) {
    const offset = position - this.scroller.scrollTop / ROW_HEIGHT;
    return offset >= 0 && offset <= this.rowsInView - 1;
  }

  centre(position) {
    this.scroller.scrollTop = Math.round(position - this.rowsInView / 3) * ROW_HEIGHT;
  }

  drawRows() {
    const top = Math.floor(this.scroller.scrollTop / ROW_HEIGHT);
    const first = Math.max(0, top - SPARE_ROWS);
    const end = Math.min(this.items.length, top + this.rowsInView + SPARE_ROWS);
    for (const [position, element] of this.elements) {
      if (position >= first && position < end) continue;
      element.remove();
      this.elements.delete(position);
    }
    let previous = null;
    for (let position = first; position < end; position++) {
      if (!this.elements.has(position)) {
        const element = this.makeRow(position);
        this.elements.set(position, element);
        if (previous) previous.after(element);
        else this.sheet.prepend(element);
      }
      previous = this.elements.get(position);
    }
    this.sheet.style.paddingTop = `${first * ROW_HEIGHT}px`;
    const cursor = this.elements.get(this.positions.get(this.cursor));
    this.scroller.setAttribute("aria-activedescendant", cursor?.id ?? "");
  }

  makeRow(position) {
    const item = this.items[position];
    const element = make("div", "row");
    element.id = `${this.id}-${position}`;
    element.dataset.position = position;
    element.setAttribute("role", this.id === "modules" ? "treeitem" : "option");
    element.ariaSelected = item === view.selection;
    const states = {
      heading: item.kind === HEADING,
      lit: view.levels.has(item),
      direct: view.levels.get(item) === DIRECT,
      cursor: item === this.cursor,
      match: view.matches.has(item),
      dead: isDead(item),
    };
    for (const [name, holds] of Object.entries(states)) element.classList.toggle(name, holds);
    this.draw(item, element);
    if (view.heat && item.kind !== HEADING) element.append(drawHeat(item, this.longest));
    return element;
  }

  /** Marks the heat in the map's left half, and lit rows and matches in its right. */
  drawMap() {
    const height = (this.map.height = this.scroller.clientHeight);
    this.map.width = 12;
    const context = this.map.getContext("2d");
    const scale = height / Math.max(this.mapRows, 1);
    const mark = (left, name, items, getStrength) => {
      // A canvas cannot read light-dark(), so the colour is resolved by an element.
      this.map.style.color = `var(--${name})`;
      context.fillStyle = getComputedStyle(this.map).color;
      const strongest = new Float32Array(height);
      for (const item of items) {
        const y = Math.floor(this.positions.get(item) * scale);
        strongest[y] = Math.max(strongest[y], getStrength(item));
      }
      strongest.forEach((strength, y) => {
        if (!strength) return;
        context.globalAlpha = strength;
        context.fillRect(left, y, 5, Math.max(2, Math.ceil(scale)));
      });
    };
    if (view.heat === "error") mark(1, "wrong", this.items, (item) => Number(item.error > 1));
    else if (view.heat) mark(1, "time", this.items, (item) => getWarmth(item, this.longest));
    mark(6, "found", this.among(view.matches), () => 1);
    mark(6, "accent", this.among(view.levels), (item) => view.levels.get(item) / DIRECT);
  }

  /** Puts the cursor on `item`, and scrolls to it if it is out of view. */
  reveal(item) {
    this.cursor = item;
    const position = this.positions.get(item);
    if (position !== undefined && !this.isInView(position)) this.centre(position);
  }

  /** Reveals the row that best stands for the selection. */
  revealLit() {
    const primary = view.selection?.origins[0];
    const own = [primary?.row, primary?.line, primary?.module];
    const isRow = view.selection?.operands !== undefined;
    const rank = (item) =>
      (view.levels.get(item) ?? 0) * (item.kind === CONSTANT ? 1 : 3) +
      (isRow && own.includes(item));
    const order = (a, b) => rank(b) - rank(a) || this.positions.get(a) - this.positions.get(b);
    const [best] = this.among(view.levels).sort(order);
    if (best) this.reveal(best);
  }

  /** Moves the cursor to the next lit row, around the end, and keeps the selection. */
  stepLit(direction) {
    const { length } = this.items;
    const from = this.positions.get(this.cursor) ?? (direction > 0 ? -1 : 0);
    for (let step = 1; step <= length; step++) {
      const item = this.items[(from + direction * step + length) % length];
      if (!view.levels.has(item)) continue;
      this.reveal(item);
      return this.redraw();
    }
  }

  /** Selects the row that is `distance` from the cursor, or the nearest one that is no heading. */
  move(distance) {
    const from = this.positions.get(this.cursor) ?? -1;
    const to = Math.max(0, Math.min(this.items.length - 1, from + distance));
    const near = [to, to + Math.sign(distance), to + 1, to - 1];
    const position = near.find((each) => this.items[each] && this.items[each].kind !== HEADING);
    if (position === undefined) return;
    const top = Math.min(this.scroller.scrollTop, (position - 1) * ROW_HEIGHT);
    this.scroller.scrollTop = Math.max(top, (position + 2 - this.rowsInView) * ROW_HEIGHT);
    this.select(this.items[position], this);
  }
}
