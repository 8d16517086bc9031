// The data of page.py, linked up. Each pane shows items, and origins are what ties them together:
// an item has `origins`, and each origin knows its items.

const [HEADING, ARGUMENT, CONSTANT] = [0, 1, 2];
const data = JSON.parse(document.getElementById("data").textContent);
const { files, lines, modules, origins } = data;

for (const line of lines) {
  Object.assign(line, { pane: "source", file: files[line.file], origins: [] });
  line.place = `${line.file.name}:${line.number}`;
}

for (const module of modules) {
  const parent = modules[module.parent];
  Object.assign(module, { pane: "modules", parent, children: [], origins: [] });
  module.depth = parent ? parent.depth + 1 : 0;
  parent?.children.push(module);
}

const stacks = data.stacks.map((stack) => stack.map(([i, name]) => ({ line: lines[i], name })));
for (const origin of origins) {
  origin.stack = stacks[origin.stack];
  origin.line = lines[origin.line];
  origin.module = modules[origin.module];
  origin.lines = new Set(origin.stack.map((frame) => frame.line));
  origin.around = [...origin.lines, ...(origin.scopes ?? []).map((index) => modules[index])];
  for (const item of origin.around) item.origins.push(origin);
  origin.rows = [];
}

/** The rows of TOSA ops, by the index of the op. */
const ops = [];
for (const pane of ["aten", "tosa"]) {
  const rows = data[pane];
  for (const row of rows) Object.assign(row, { pane, users: [] });
  for (const row of rows) {
    row.origins = row.origins.map((index) => origins[index]);
    row.operands = row.operands.map(([index, result]) => ({ row: rows[index], result }));
    for (const operand of row.operands) operand.row.users.push(row);
    for (const origin of row.origins) {
      origin.rows.push(row);
      if (pane === "aten") origin.row = row;
    }
    if (row.op !== null) ops[row.op] = row;
  }
}

/** The op that holds a partition stands for no node. */
const isOrphan = (row) =>
  row.op !== null && !row.origins.length && row.name !== "executorch.partition";

const isDead = (item) => item.origins?.length > 0 && item.origins.every((origin) => origin.dead);

/** Gives each op its heat, and adds that to the node, lines and modules of its primary origin. */
function spreadHeat(kind, combine) {
  for (const [index, value] of Object.entries(data[kind] ?? {})) {
    const [origin] = ops[index].origins;
    const items = [ops[index], ...(origin ? [origin.row, ...origin.lines] : [])];
    for (let module = origin?.module; module; module = module.parent) items.push(module);
    for (const item of items) {
      item[kind] = kind in item ? combine(item[kind], Number(value)) : Number(value);
    }
  }
}
const heats = Object.keys(HEATS).filter((kind) => data[kind]);
for (const kind of heats) spreadHeat(kind, HEATS[kind].combine);

const [LIT, DIRECT] = [1, 2];

/**
 * Finds what a selection lights up. An item is DIRECT if it is the very source, node or module of
 * a selected origin, or an op that mainly does its work. Callers and enclosing modules, and ops
 * that only absorbed the origin, are LIT.
 */
function relate(selection) {
  const levels = new Map();
  const raise = (item, level) => item && levels.set(item, Math.max(level, levels.get(item) ?? 0));
  for (const origin of selection.origins) {
    for (const item of origin.around) raise(item, LIT);
    for (const row of origin.rows) raise(row, row.origins[0] === origin ? DIRECT : LIT);
    raise(origin.line, DIRECT);
    raise(origin.module, DIRECT);
  }
  for (const item of selection.items ?? [selection]) raise(item, DIRECT);
  return levels;
}

/** The rows of the source pane: its lines, under a heading for each file. */
const sourceRows = lines.flatMap((line, index) => {
  const previous = lines[index - 1];
  if (previous?.file !== line.file) return [{ kind: HEADING, file: line.file }, line];
  line.followsGap = previous.number !== line.number - 1;
  return [line];
});

/** The rows of the module tree, in order. */
function listModules(all) {
  const rows = [];
  const pending = modules.slice(0, 1);
  while (pending.length) {
    const module = pending.pop();
    rows.push(module);
    if (all || module.isOpen) for (const child of module.children.toReversed()) pending.push(child);
  }
  return rows;
}
