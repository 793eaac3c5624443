// The data that `sprof report` embeds, as a tree and a list of functions. A value has two sides:
// `now`, from the profile, and `base`.

// SPROF_NODE_* of <sampleprof/tree.h>.
const [FUNCTION, INLINEE, LINE, TARGET] = [0, 1, 2, 3];
const ROOT = -1;

const data = JSON.parse(byId("data").textContent);
const comparing = data.base !== null;
const hasContexts = data.contexts;
const UNIT = hasContexts ? "context" : "function";
const PLACE = data.profile.flags.includes("probe") ? "probe" : "line";
const samples = { now: Number(data.profile.samples), base: Number(data.base?.samples ?? 0) };

const shareOf = (count, side) => Number(count) / samples[side] || 0;
const changeOf = (item) => shareOf(item.now, "now") - shareOf(item.base, "base");
// A count that stayed is not coloured, even if the others moved its share.
const recordClass = (item) => changeClass(item.now === item.base ? 0 : changeOf(item));
const isFrame = (node) => node.kind <= INLINEE;

const root = {
  kind: ROOT,
  parent: null,
  children: [],
  folded: 0,
  name: -1,
  now: data.profile.samples,
  base: data.base?.samples ?? null,
};

// Rows come in preorder. A negative name is the number of siblings that the row stands for.
function readNodes() {
  const path = [root];
  return data.nodes.map(([kind, depth, name, line, discriminator, now, base = null]) => {
    const parent = path[depth];
    const folded = Math.max(-name, 0);
    const node = { kind, parent, children: [], folded, name, line, discriminator, now, base };
    parent.children.push(node);
    path[depth + 1] = node;
    return node;
  });
}

const nodes = readNodes();

const functions = data.functions.map(([index, symbol, peak, now, head, base = null]) => {
  const node = nodes[index];
  node.record = { node, symbol, peak, now, head, base, name: data.names[node.name] };
  return node.record;
});

function ancestorsOf(node) {
  const path = [];
  for (let above = node.parent; above; above = above.parent) path.push(above);
  return path.reverse();
}

function nounOf(node) {
  return [UNIT, "inlined call", PLACE, "call target"][node.kind];
}

function fullLabel(node) {
  if (node.kind === ROOT) return `All ${UNIT}s`;
  if (node.narrow) return `${formatCount(node.children.length)} more`;
  if (node.folded) return `${plural(node.folded, `cold ${nounOf(node)}`)}, folded`;
  return node.kind === LINE ? `${PLACE} ${formatLocation(node)}` : data.names[node.name];
}

const hasName = (node) => node.kind !== ROOT && node.kind !== LINE && !node.folded && !node.narrow;

// Which names hold every word of the search, or null while there is none.
let matchingNames = null;
let searchWords = [];

const holdsWords = (text) => {
  const lower = text.toLowerCase();
  return searchWords.every((word) => lower.includes(word));
};

function setSearch(query) {
  searchWords = query.toLowerCase().split(/\s+/).filter(Boolean);
  matchingNames = searchWords.length ? data.names.map(holdsWords) : null;
  if (!matchingNames) return;
  for (const { node, symbol } of functions) {
    if (symbol !== null && holdsWords(symbol)) matchingNames[node.name] = true;
  }
}

const isMatch = (node) => matchingNames !== null && hasName(node) && matchingNames[node.name];
