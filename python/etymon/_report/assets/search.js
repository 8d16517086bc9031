// Finds the rows that hold every word of a query.

/** The name that picks out an item alone, and all the text by which it may be found. */
function getSearchText(item) {
  if (item.pane === "modules") return [item.path, `${item.path} ${item.type ?? ""}`];
  if (item.pane === "source") return [item.place, `${item.place} ${item.text ?? ""}`];
  const attributes = item.attributes.map(([name, value]) => `${name}=${value}`);
  const module = item.origins[0]?.module?.path;
  return [item.label, [item.label, item.name, ...item.types, ...attributes, module].join(" ")];
}

let searchIndex = null;

/** Returns the matches: those that the query names exactly come first, and constants last. */
function search(query) {
  const whole = query.trim().toLowerCase();
  if (!whole) return [];
  searchIndex ??= [...data.tosa, ...data.aten, ...lines, ...listModules(true)]
    .filter((item) => item.kind !== HEADING)
    .map((item) => [item, ...getSearchText(item).map((text) => text.toLowerCase())]);
  const words = whole.split(/\s+/);
  const [exact, others, constants] = [[], [], []];
  for (const [item, name, text] of searchIndex) {
    if (!words.every((word) => text.includes(word))) continue;
    const isExact = name === whole || name === `%${whole}` || name.endsWith(`/${whole}`);
    (isExact ? exact : item.kind === CONSTANT ? constants : others).push(item);
  }
  return [...exact, ...others, ...constants];
}
