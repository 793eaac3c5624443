// What names and nodes are called on the page.

const CALLERS_SHOWN = 8;
const BRIEF_SIZE = 8; // an aside this short is not worth cutting
const VARIANTS = new Map([
  ["C1", "complete object"],
  ["C2", "base object"],
  ["C3", "allocating"],
  ["D0", "deleting"],
  ["D1", "complete object"],
  ["D2", "base object"],
]);

function addTo(groups, key, item) {
  if (groups.has(key)) groups.get(key).push(item);
  else groups.set(key, [item]);
}

// Names are twins if they read alike up to a suffix, which a narrow cell would cut off.
const twinKey = (name) => name.text.split(" [clone ", 1)[0];
const twins = new Map();
for (const name of names) {
  if (name.text === name.symbol && !name.text.endsWith("…")) continue;
  addTo(twins, twinKey(name), name);
}

// The variant of constructor or destructor that sets a symbol apart from another's.
function variantOf(symbol, other) {
  let at = 0;
  while (at < symbol.length && symbol[at] === other[at]) at++;
  return VARIANTS.get(symbol.slice(at - 1, at + 1));
}

function describeTwin(name, group) {
  const variant = group.map((twin) => variantOf(name.symbol, twin.symbol)).find(Boolean);
  const suffix = name.symbol.match(/\.\w.*/s)?.[0].replace(/(\d{6})\d+/g, "$1…");
  return [variant, suffix].filter(Boolean).join(" ");
}

// A few words that tell a name from its twins, or "".
function tagOf(name) {
  const group = twins.get(twinKey(name)) ?? [];
  if (group.length < 2 || !group.includes(name)) return "";
  if (name.tag === undefined) {
    const sample = group.slice(0, 8);
    const alike = new Map();
    for (const twin of group) addTo(alike, describeTwin(twin, sample), twin);
    for (const [tag, list] of alike)
      list.forEach((twin, i) => (twin.tag = list.length > 1 ? `${tag} #${i + 1}`.trim() : tag));
  }
  return name.tag;
}

const withTag = (text, name) => (tagOf(name) ? `${text} [${tagOf(name)}]` : text);
const briefName = (name) => (name.brief ??= withTag(shortName(name.text, 2), name));
const plainName = (name) =>
  (name.plain ??= nameRuns(name.text)
    .map(({ text }) => text)
    .join(""));
const tagNodes = (name) => (tagOf(name) ? [span("tag", tagOf(name))] : []);
const fullName = (name) => name.text + (name.symbol === name.text ? "" : `\n\n${name.symbol}`);

// The name with its asides dimmed. In a row they give way first, so that the path stays in view.
function nameNodes(name) {
  const runs = nameRuns(name.text).map(({ text, aside }) =>
    span(!aside ? "path" : text.length > BRIEF_SIZE ? "aside" : "muted", text),
  );
  return [...tagNodes(name), ...runs];
}

const nounOf = (node) => [UNIT, "inlined call", PLACE, "call target"][node.kind];

function fullLabel(node) {
  if (node.kind === ROOT) return `All ${UNIT}s`;
  if (node.narrow) return `${formatCount(node.children.length)} more`;
  if (node.folded) return `${plural(node.folded, `cold ${nounOf(node)}`)}, folded`;
  return node.kind === LINE ? `${PLACE} ${formatLocation(node)}` : node.name.text;
}

// " ← caller:3 ← its caller:1", for the frames above a node and below `top`.
function callersOf(node, top = root) {
  let text = "";
  let callee = node.kind === TARGET ? node.parent : node;
  for (let shown = 0; callee.parent !== top; shown++, callee = callee.parent) {
    if (shown === CALLERS_SHOWN) return `${text} ← …`;
    text += ` ← ${briefName(callee.parent.name)}`;
    if (!callee.folded) text += `:${formatLocation(callee)}`;
  }
  return text;
}

// A row's name for a node, with its callers.
function placeNodes(node, top = root) {
  const label = node.name ? nameNodes(node.name) : [span("muted", fullLabel(node))];
  return [...label, span("callers", callersOf(node, top))];
}

function placeHint(node) {
  return (node.name ? fullName(node.name) : fullLabel(node)) + callersOf(node).replace(" ", "\n\n");
}

// "9 samples, 0.900%", and the same of the base.
function describeSamples(item) {
  const describe = (side) =>
    item[side] === null
      ? "absent"
      : `${plural(item[side], "sample")}, ${formatShare(shareOf(item[side], side))}`;
  return describe("now") + (comparing ? ` (base: ${describe("base")})` : "");
}

// The figures of a node, as sentences.
function describeNode(node) {
  if (node.narrow) {
    const frames = node.children.filter(isFrame);
    return [...(frames.length ? [describeSamples(sumOfSides(frames))] : []), "Too narrow to draw"];
  }
  if (!isFrame(node)) {
    const base = comparing ? ` (base: ${formatCount(node.base)})` : "";
    return [`Count ${formatCount(node.now)}${base}`];
  }
  const lines = [];
  if (node.kind === FUNCTION && node.children.some((child) => child.kind === FUNCTION)) {
    lines.push(
      node.record ? `Own: ${describeSamples(node.record)}` : "No record of its own",
      `With the contexts that it calls: ${describeSamples(node)}`,
    );
  } else {
    lines.push(capitalized(describeSamples(node)));
  }
  const { record } = node;
  if (comparing && node.kind !== ROOT)
    lines.push(
      `${capitalized(record?.status ?? "change")}: ${formatChange(changeOf(record ?? node))} points`,
    );
  return lines;
}
