// The data that `sprof report` embeds: names, a tree and a list of functions. A value has two
// sides: `now`, from the profile, and `base`.

// SPROF_NODE_* of <sampleprof/tree.h>.
const [FUNCTION, INLINEE, LINE, TARGET] = [0, 1, 2, 3];
const ROOT = -1;

const data = JSON.parse(byId("data").textContent);
const comparing = data.base !== null;
const hasContexts = data.contexts;
const UNIT = hasContexts ? "context" : "function";
const PLACE = data.profile.flags.includes("probe") ? "probe" : "line";
const samples = { now: Number(data.profile.samples), base: Number(data.base?.samples ?? 0) };

const sumOf = (list, value) => list.reduce((sum, item) => sum + value(item), 0);
const largestOf = (list, value) => list.reduce((most, item) => Math.max(most, value(item)), 0);

// Every percentage on the page is a share of all the samples of one side.
const shareOf = (count, side) => Number(count) / samples[side] || 0;
const changeOf = (item) => shareOf(item.now, "now") - shareOf(item.base, "base");
const factorOf = (item) => shareOf(item.now, "now") / shareOf(item.base, "base");

const sumOfSides = (items) => ({
  now: sumOf(items, (item) => Number(item.now)),
  base: sumOf(items, (item) => Number(item.base)),
});

// The uses of a name are those of uses.h, and speak of the whole profile, folded or not.
const useFrom = ([places, now, base, hosts, hottestHost]) => ({
  places,
  now,
  base,
  hosts,
  hottestHost,
});
const UNUSED = useFrom([0, 0, 0]);
const readUse = (use) => (use ? useFrom(use) : UNUSED);
const names = data.names.map(([text, symbol, own, inlined, called, caller]) => ({
  text,
  symbol: symbol ?? text,
  own: readUse(own),
  inlined: readUse(inlined),
  called: readUse(called),
  caller: readUse(caller),
}));

const root = {
  kind: ROOT,
  parent: null,
  children: [],
  folded: 0,
  name: null,
  now: data.profile.samples,
  base: data.base?.samples ?? null,
};

// Rows come in preorder. A negative name is the number of siblings that the row stands for.
function readNodes() {
  const path = [root];
  return data.nodes.map(([kind, depth, id, line, discriminator, now, base = null]) => {
    const parent = path[depth];
    const node = {
      kind,
      parent,
      children: [],
      folded: Math.max(-id, 0),
      name: id < 0 || kind === LINE ? null : names[id],
      line,
      discriminator,
      now,
      base,
      record: null,
      weight: 0,
    };
    parent.children.push(node);
    path[depth + 1] = node;
    return node;
  });
}

const nodes = readNodes();

// A record has a function's or context's own counts. Its node adds the contexts that continue it.
const functions = data.functions.map(([index, peak, now, head, base = null, status]) => {
  const node = nodes[index];
  node.record = { node, peak, now, head, base, status: data.statuses?.[status].word };
  return node.record;
});

const isFrame = (node) => node.kind <= INLINEE;
const isFolded = nodes.some((node) => node.folded);

// From the root down to the parent.
function ancestorsOf(node) {
  const path = [];
  for (let above = node.parent; above; above = above.parent) path.push(above);
  return path.reverse();
}

function closest(node, test) {
  while (node && !test(node)) node = node.parent;
  return node;
}

// The function or context whose record holds a node.
const hostOf = (node) => closest(node, (above) => above.kind === FUNCTION && !above.narrow);

// The inlinees, lines and call targets of a frame at any depth, in the order of their places.
function recordsIn(frame) {
  const found = [];
  for (const pending = [frame]; pending.length;) {
    const node = pending.pop();
    if (node !== frame) found.push(node);
    const inside = node.children.filter((child) => child.kind !== FUNCTION).sort(byPlace);
    for (const child of inside.reverse()) pending.push(child);
  }
  return found;
}

function byPlace(a, b) {
  return (
    Math.sign(a.folded) - Math.sign(b.folded) ||
    a.line - b.line ||
    a.discriminator - b.discriminator
  );
}

const hottestOf = (list, count = (item) => item.now) =>
  list.reduce((best, item) => (Number(count(item)) > Number(count(best)) ? item : best), list[0]);

// Undefined if it is folded.
function hottestLineOf({ node, peak }) {
  return recordsIn(node).find((line) => line.kind === LINE && !line.folded && line.now === peak);
}

// The name's function, or its hottest context. Undefined if the page has no record of it.
function homeOf(name) {
  return hottestOf(functions.filter(({ node }) => node.name === name))?.node;
}

// Where a call leads: to the context that continues this one there, or else to the callee's home.
function calleeOf(target) {
  const line = target.parent;
  const continues = (node) =>
    node.kind === FUNCTION && node.name === target.name && byPlace(node, line) === 0;
  return line.parent.children.find(continues) ?? homeOf(target.name);
}
