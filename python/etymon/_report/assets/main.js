// The panes, the selection, the bar and the keys.

const byId = (id) => document.getElementById(id);

/** Hidden constants still show if they are wrong, selected, or all that a selection lights up. */
const listOps = (rows) => () => {
  if (view.constants) return rows;
  const hasLitWork = rows.some((row) => row.kind !== CONSTANT && view.levels.has(row));
  const chosen = new Set(view.selection?.items ?? [view.selection]);
  const isShown = (row) => row.error > 1 || (hasLitWork ? chosen.has(row) : view.levels.has(row));
  return rows.filter((row) => row.kind !== CONSTANT || isShown(row));
};

/** Opens the tree, level by level, for as long as it stays short. */
function openTree() {
  let level = modules.slice(0, 1);
  for (let shown = 1; level.length; ) {
    const next = level.flatMap((module) => module.children);
    shown += next.length;
    if (shown > 40 && level[0].parent) return;
    for (const module of level) module.isOpen = true;
    level = next;
  }
}
openTree();

const hasAten = origins.some((origin) => origin.target);
const panes = [
  ["modules", "Modules", "No origin names a module.", () => listModules(false), drawModule],
  ["source", "Source", "No origin names a line.", () => sourceRows, drawLine],
  ["aten", hasAten ? "ATen" : "Origins", "No op has an origin.", listOps(data.aten), drawOp],
  ["tosa", "TOSA", "There is no op.", listOps(data.tosa), drawOp],
].map(([id, title, empty, list, draw]) => new Pane(id, { title, empty, list, draw, select }));
const [tree, source] = panes;

// Long lines scroll sideways, and the header names the file whose heading has scrolled away.
const columns = lines.reduce((most, line) => Math.max(most, line.text?.length ?? 0), 0);
source.sheet.style.minWidth = `calc(${columns + 6}ch + 90px)`;
source.scroller.addEventListener("scroll", () => {
  const top = source.items[Math.floor(source.scroller.scrollTop / ROW_HEIGHT)];
  source.subtitle.textContent = top && top.kind !== HEADING ? top.file.name : "";
});

function redraw() {
  for (const pane of panes) pane.redraw();
  drawDetails(view.selection);
}

/**
 * Selects a row, or a group of rows with a `title`, or nothing. The pane `from`, in which the user
 * chose it, stays where it is.
 */
function select(item, from) {
  view.selection = item;
  view.levels = item ? relate(item) : new Map();
  const module = item?.pane === "modules" ? item : item?.operands && item.origins[0]?.module;
  for (let parent = module?.parent; parent; parent = parent.parent) parent.isOpen = true;
  if (from) from.cursor = item;
  for (const pane of panes) {
    pane.reload();
    if (pane.id === item?.pane && pane !== from) pane.reveal(item);
    else if (pane !== from) pane.revealLit();
  }
  // The link that was used is about to go, and the keyboard would be left nowhere.
  if (byId("details").contains(document.activeElement)) {
    (panes.find((pane) => pane.id === item?.pane) ?? panes.at(-1)).scroller.focus();
  }
  redraw();
  // Browsers limit how often the address may change, and a held key would pass that.
  clearTimeout(select.timer);
  const address = Number.isInteger(item?.op) ? `#op=${item.op}` : "#";
  select.timer = setTimeout(() => history.replaceState(null, "", address), 200);
}

function selectFromAddress() {
  const row = ops[location.hash.match(/^#op=(\d+)$/)?.[1]];
  if (row) select(row);
  return row;
}

function toggleModule(module) {
  module.isOpen = !module.isOpen;
  tree.cursor = module;
  tree.reload();
  tree.redraw();
}

function setHeat(kind) {
  view.heat = kind;
  for (const each of byId("heat").children) each.ariaPressed = each.value === kind;
  redraw();
}

function toggleConstants() {
  byId("constants").ariaPressed = view.constants = !view.constants;
  for (const pane of panes) pane.reload();
  redraw();
}

function toggleTheme() {
  const { dataset } = document.documentElement;
  const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  dataset.theme = (dataset.theme ?? system) === "dark" ? "light" : "dark";
  redraw();
}

const found = { items: [], position: 0 };

function showMatch(step) {
  const { length } = found.items;
  found.position = length && (found.position + step + length) % length;
  const status = length ? `${found.position + 1} of ${length}` : "no match";
  byId("matches").value = byId("search").value.trim() && status;
  if (length) select(found.items[found.position]);
  else redraw();
}

function find(query) {
  byId("search").value = query;
  Object.assign(found, { items: search(query), position: 0 });
  view.matches = new Set(found.items);
  showMatch(0);
}

function drawSummary() {
  const chip = (className, target, text) => button(`chip ${className}`, () => select(target), text);
  const dead = origins.filter((origin) => origin.dead);
  const orphans = ops.filter(isOrphan);
  const figures = [count(ops.length, "op"), data.total && `${formatTime(data.total)} a call`];
  const wrong = ops[data.firstWrong];
  const parts = [
    span("faint", figures.filter(Boolean).join(" · ")),
    dead.length &&
      chip(
        "",
        { title: "Dead origins", origins: dead, items: dead.map((origin) => origin.row) },
        `${dead.length} dead`,
      ),
    orphans.length &&
      chip(
        "",
        { title: "Ops without an origin", origins: [], items: orphans },
        `${orphans.length} without an origin`,
      ),
    ...data.chips.map(([title, indices]) => {
      const items = indices.map((index) => ops[index]);
      const group = { title, items, origins: items.flatMap((row) => row.origins.slice(0, 1)) };
      return items.length ? chip("", group, title) : span("chip", title);
    }),
    data.verdict && (wrong ? chip("wrong", wrong, data.verdict) : span("chip", data.verdict)),
  ];
  byId("summary").append(...parts.filter(Boolean));
}

/** Lets the user drag the edge after `before`, which trades size with `after`. */
function addSplitter(before, after, isAcross) {
  const [size, coordinate] = isAcross ? ["offsetWidth", "clientX"] : ["offsetHeight", "clientY"];
  const handle = make("div", "splitter");
  before.after(handle);
  handle.addEventListener("pointerdown", (start) => {
    start.preventDefault();
    const [first, both] = [before[size], before[size] + after[size]];
    const weight = [before, after].reduce(
      (sum, each) => sum + Number(getComputedStyle(each).flexGrow),
      0,
    );
    handle.setPointerCapture(start.pointerId);
    handle.onpointermove = (event) => {
      const share = Math.max(
        0.08,
        Math.min(0.92, (first + event[coordinate] - start[coordinate]) / both),
      );
      before.style.flexGrow = weight * share;
      after.style.flexGrow = weight * (1 - share);
    };
    handle.onlostpointercapture = () => (handle.onpointermove = null);
  });
}

function getKeyAction(event) {
  const focused = panes.find((each) => each.scroller === event.target);
  const pane = focused ?? panes.find((each) => each.id === view.selection?.pane) ?? panes.at(-1);
  const inPane = (action) => () => {
    pane.scroller.focus();
    action();
  };
  const move = (distance) => inPane(() => pane.move(distance));
  const turn = (step) => () => panes[panes.indexOf(pane) + step]?.scroller.focus();
  const escape = () => (byId("search").value ? find("") : select(null));
  if (event.target === byId("search")) {
    return {
      Enter: () => showMatch(event.shiftKey ? -1 : 1),
      Escape: inPane(escape),
      ArrowDown: move(0),
    }[event.key];
  }
  return {
    ArrowDown: move(1),
    j: move(1),
    ArrowUp: move(-1),
    k: move(-1),
    PageDown: move(pane.rowsInView),
    PageUp: move(-pane.rowsInView),
    End: move(pane.items.length),
    Home: move(-pane.items.length),
    ArrowLeft: turn(-1),
    ArrowRight: turn(1),
    n: inPane(() => pane.stepLit(1)),
    N: inPane(() => pane.stepLit(-1)),
    Enter: focused && move(0),
    " ": focused === tree && tree.cursor && (() => toggleModule(tree.cursor)),
    Escape: escape,
    "/": () => byId("search").select(),
    h: () => setHeat(heats[heats.indexOf(view.heat) + 1] ?? null),
    c: toggleConstants,
    t: toggleTheme,
    "?": () => byId("keys").showModal(),
  }[event.key];
}

document.addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || byId("keys").open) return;
  const action = getKeyAction(event);
  if (!action) return;
  event.preventDefault();
  action();
});
for (const kind of heats.filter((each) => HEATS[each].label)) {
  byId("heat").append(Object.assign(make("button", "", HEATS[kind].label), { value: kind }));
}
for (const each of byId("heat").children) {
  each.disabled = !heats.includes(each.value);
  each.title = each.disabled
    ? `The report was written without the ${each.value} of ops`
    : "Heat (h)";
  each.addEventListener("click", () => setHeat(view.heat === each.value ? null : each.value));
}
byId("search").addEventListener("input", (event) => find(event.target.value));
byId("constants").addEventListener("click", toggleConstants);
byId("theme").addEventListener("click", toggleTheme);
byId("help").addEventListener("click", () => byId("keys").showModal());
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", redraw);
addEventListener("hashchange", selectFromAddress);
panes.slice(1).forEach((pane, index) => addSplitter(panes[index].element, pane.element, true));
addSplitter(document.querySelector("main"), byId("details"), false);

drawSummary();
setHeat(ops[data.firstWrong] ? "error" : (heats[0] ?? null));
if (!selectFromAddress() && ops[data.firstWrong]) select(ops[data.firstWrong]);
