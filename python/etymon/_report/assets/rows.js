// What a row of each pane holds.

const LABEL_WIDTH = 15;

/** How hot an item is, from 0 to 1. */
function getWarmth(item, longest) {
  return view.heat in item ? HEATS[view.heat].warmth(item[view.heat], longest) : 0;
}

function drawHeat(item, longest) {
  const value = item[view.heat];
  if (value === undefined) return span("heat");
  const cell = span(`heat ${view.heat}`, HEATS[view.heat].format(value));
  cell.classList.toggle("wrong", view.heat === "error" && value > 1);
  const warmth = getWarmth(item, longest);
  cell.classList.toggle("faint", warmth < 0.01);
  cell.style.setProperty("--warmth", `${100 * warmth}%`);
  return cell;
}

const nameModule = (module) => module.path || "the model";

function drawModule(module, element) {
  const hasChildren = module.children.length > 0;
  const fold = span("fold", hasChildren && (module.isOpen ? "▾" : "▸"));
  fold.style.marginLeft = `${module.depth * 12}px`;
  if (hasChildren) {
    element.ariaExpanded = Boolean(module.isOpen);
    fold.addEventListener("click", (event) => {
      event.stopPropagation();
      toggleModule(module);
    });
  }
  const type = module.type?.split(".").at(-1);
  const name = module.path ? module.path.split(".").at(-1) : (type ?? "model");
  element.ariaLevel = module.depth + 1;
  element.title = [nameModule(module), module.type].filter(Boolean).join("\n");
  element.append(span("text", fold, span("name", name), " ", module.path && span("faint", type)));
}

function drawLine(line, element) {
  const { file } = line;
  if (line.kind === HEADING) {
    element.title = file.path;
    element.append(span("text", file.name, file.note && span("faint", `  (${file.note})`)));
    return;
  }
  element.title = `${line.place}\n${line.text?.trim() ?? ""}`;
  element.classList.toggle("idle", !line.origins.length);
  element.classList.toggle("follows-gap", Boolean(line.followsGap));
  const text = line.text === null ? span("faint", "text not known") : highlight(line.text);
  element.append(span("line-number", line.number), span("text", text));
}

function nameOperand({ row, result }) {
  return row.types.length > 1 ? `${row.label}#${result}` : row.label;
}

/** What tells a row from its like, if its operands do not: a constant's value, or a place. */
function summarize(row) {
  const [origin] = row.origins;
  if (row.kind === CONSTANT) {
    const value = row.attributes[0]?.[1] ?? origin?.target ?? "";
    return value.replace(/^dense(?:_resource)?<(.*)>$/, "$1");
  }
  if (row.operands.length) return row.operands.map(nameOperand).join(", ");
  return origin?.module?.path || origin?.line?.place;
}

function drawOp(row, element) {
  if (row.kind === HEADING) {
    element.append(span("text", row.label || row.name));
    return;
  }
  // The number at the end of a name is what tells a node from its like.
  const isLong = row.label.length > LABEL_WIDTH;
  const label = span(
    "label",
    isLong ? `${row.label.slice(0, LABEL_WIDTH - 5)}…${row.label.slice(-4)}` : row.label,
  );
  const name = span(
    row.kind > CONSTANT ? "name" : "faint",
    "  ".repeat(row.depth),
    shortName(row.name),
  );
  const types = row.types.map(shortType).join(", ");
  const rest = summarize(row);
  element.title = `${row.label && `${row.label} = `}${row.name} ${rest ?? ""}${types && ` : ${types}`}`;
  element.classList.toggle("orphan", isOrphan(row));
  element.append(label, span("text", name, " ", span("type", types), " ", span("faint", rest)));
}
