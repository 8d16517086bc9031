// The panel below the panes: all that is known of the selection, or else an overview.

const MOST_LISTED = 50;

const link = (item, ...children) => button("link", () => select(item), ...children);

const column = (title, ...children) => make("div", "column", make("h3", "", title), ...children);

/** A list of names and values, without those that are empty. */
function facts(pairs) {
  const known = pairs.filter(([, value]) => value?.length || value instanceof Node);
  return make(
    "dl",
    "",
    known.flatMap(([name, value]) => [make("dt", "", name), make("dd", "", value)]),
  );
}

/** Draws the first few of `items`, and says how many more there are. */
function some(items, draw) {
  const more = items.length - MOST_LISTED;
  const drawn = items.slice(0, MOST_LISTED).map(draw);
  return more > 0 ? [...drawn, span("faint", `and ${more.toLocaleString("en")} more`)] : drawn;
}

const linkRow = (row) => link(row, `${row.label} ${shortName(row.name)}`.trim());

function describeHeat(item) {
  return heats.map((kind) => [kind, kind in item && HEATS[kind].describe(item[kind])]);
}

function describeRow(row) {
  const operand = (each) => link(each.row, nameOperand(each));
  return column(
    `${row.op === null ? row.label : `op ${row.op}:`} ${row.name}`.trim(),
    facts([
      ["type", row.types.join(", ")],
      ...describeHeat(row),
      ...(data.facts[row.op] ?? []),
      ["operands", joined(some(row.operands, operand), ", ")],
      ["used by", joined(some([...new Set(row.users)], linkRow), ", ")],
      ...row.attributes,
    ]),
  );
}

function describeOrigin(origin) {
  const { module, call } = origin;
  return make(
    "div",
    "entry",
    link(origin.row, origin.node ?? origin.line?.place ?? "a location"),
    origin.target && ` ${origin.target}`,
    module && [" in ", link(module, nameModule(module))],
    call > 0 && `, call ${call + 1}`,
    (origin.fate ?? []).map((text) => make("div", "fate", text)),
  );
}

function describeStack(origin) {
  const frames = origin.stack.map(({ line, name }) =>
    make(
      "div",
      line === origin.line ? "entry own" : "entry",
      link(line, line.place),
      name && span("faint", ` in ${name}`),
      line.text && make("div", "code", highlight(line.text.trim())),
    ),
  );
  return column(
    "Stack, innermost first",
    frames.length ? frames.reverse() : "No stack was recorded.",
  );
}

function describeOrigins(item, absence) {
  const { length } = item.origins;
  return column(
    length > 1 ? count(length, "origin") : "Origin",
    length ? some(item.origins, describeOrigin) : absence,
  );
}

/** A table of the ops with the most of one kind of heat. */
function rankOps(rows, kind) {
  const { ranking, format, isLowWorse } = HEATS[kind];
  const ranked = rows
    .filter((row) => (isLowWorse ? row[kind] < Infinity : row[kind] > 0))
    .sort((a, b) => (isLowWorse ? -1 : 1) * (b[kind] - a[kind]) || a.op - b.op);
  const draw = (row) => {
    const [origin] = row.origins;
    const value = format(row[kind]);
    const place = origin?.module?.path || origin?.line?.place;
    const isWrong = kind === "error" && row.error > 1;
    return make(
      "div",
      "entry",
      span(isWrong ? "figure bad" : "figure", value),
      " ",
      linkRow(row),
      " ",
      span("faint", place),
    );
  };
  return ranked.length > 0 && column(ranking, some(ranked, draw));
}

function describeGroup(item) {
  const lit = ops.filter((row) => view.levels.has(row));
  const work = lit.filter((row) => row.kind !== CONSTANT).length;
  const counts =
    lit.length > 0 && `${work.toLocaleString("en")}, and ${count(lit.length - work, "constant")}`;
  const title = item.title ?? item.place ?? nameModule(item);
  const known = [
    ["code", item.text && span("", highlight(item.text.trim()))],
    ["class", item.type],
    ...describeHeat(item),
    ["ops", counts],
    ["file", item.file?.path],
  ];
  const own = lit.filter((row) => view.levels.get(row) === DIRECT);
  return [
    column(title, facts(known)),
    describeOrigins(item, item.items ? "These ops have none." : "No op comes from here."),
    view.heat && rankOps(own, view.heat),
  ];
}

function describeProgram() {
  const kinds = [
    ...Map.groupBy(
      ops.filter((row) => row.kind !== CONSTANT),
      (row) => row.name,
    ),
  ];
  const drawKind = ([name, items]) => {
    const group = { title: name, items, origins: items.flatMap((row) => row.origins.slice(0, 1)) };
    return make("div", "entry", span("figure", items.length), " ", link(group, shortName(name)));
  };
  const dead = origins.filter((origin) => origin.dead);
  return [
    column(
      "Ops by kind",
      some(
        kinds.sort((a, b) => b[1].length - a[1].length),
        drawKind,
      ),
    ),
    ...heats.map((kind) => rankOps(ops, kind)),
    dead.length > 0 && column("Dead origins", some(dead, describeOrigin)),
  ];
}

function drawDetails(item) {
  let columns;
  if (!item) {
    columns = describeProgram();
  } else if (item.operands) {
    const absence = item.kind === ARGUMENT ? "An argument has none." : "It has no origin.";
    const [primary] = item.origins;
    columns = [
      describeRow(item),
      describeOrigins(item, absence),
      primary && describeStack(primary),
    ];
  } else {
    columns = describeGroup(item);
  }
  document.getElementById("details").replaceChildren(...columns.filter(Boolean));
}
