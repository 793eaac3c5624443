// Finding names, and every place that has one: as a function, caller, inlinee or call target.

const search = {
  text: "",
  names: new Set(),
  places: [], // the nodes that have one of the names
  folded: [], // see foldedPlaces()
  holders: new Set(), // the nodes with such a place below them
};

const exactSearch = (name) => `"${name.symbol}"`;

// A name in quotes must match whole; otherwise each word must be in it, in any order and case.
// Either may be a name that the profile has only as a GUID, or the other way round.
function matcherOf(text) {
  const exact = text.match(/^"(.+)"$/s)?.[1];
  const whole = exact ?? text;
  const guid = guidOf(whole);
  const isGuid = /^\d{15,20}$/.test(whole);
  const hashesAlike = ({ symbol }) => symbol === guid || (isGuid && guidOf(symbol) === whole);
  if (exact) return (name) => name.symbol === exact || name.text === exact || hashesAlike(name);
  const words = text.toLowerCase().split(/\s+/);
  const holdsWords = (form) => {
    const lower = form.toLowerCase();
    return words.every((word) => lower.includes(word));
  };
  return (name) => holdsWords(name.text) || holdsWords(name.symbol) || hashesAlike(name);
}

function setSearch(typed) {
  const text = typed.trim();
  if (search.text === text) return;
  search.text = text;
  search.names = new Set(text ? names.filter(matcherOf(text)) : []);
  search.places = text ? nodes.filter(isMatch) : [];
  search.holders = new Set();
  for (const place of search.places) addHolder(place.parent);
  search.folded = isFolded ? foldedPlaces() : [];
  for (const use of ["inlined", "called"]) {
    const hosts = search.folded.filter((rest) => rest.use === use).map(({ host }) => host);
    for (const host of new Set(hosts)) addHolder(foldedBoxIn(host, use));
  }
  if (!hasContexts && search.folded.some(({ use }) => use === "own"))
    addHolder(root.children.find((child) => child.folded));
}

function addHolder(node) {
  for (; node && !search.holders.has(node); node = node.parent) search.holders.add(node);
}

const isMatch = (node) => search.names.has(node.name);

// Whether a node is a match, or has one somewhere below it.
function isFound(node) {
  if (!search.text) return false;
  return node.narrow ? node.children.some(isFound) : isMatch(node) || search.holders.has(node);
}

// The use of its name that a place counts under.
function useOf(node) {
  if (node.kind === FUNCTION) return node.record ? "own" : "caller";
  return node.kind === INLINEE ? "inlined" : "called";
}

// For each matching name and use, the places that --max-size left out: their `count`, their samples
// and, if the page has no other, the `host` of the hottest.
function foldedPlaces() {
  const shown = new Map([...search.names].map((name) => [name, []]));
  for (const node of search.places) shown.get(node.name).push(node);
  const homes = new Map(functions.map(({ node }) => [node.name, node]).reverse());
  return [...shown].flatMap(([name, places]) =>
    ["own", "inlined", "called"].flatMap((use) => {
      const counted = places.filter((node) => useOf(node) === use);
      const items = counted.map((node) => node.record ?? node);
      const count = name[use].places - items.filter((item) => Number(item.now) > 0).length;
      if (count <= 0) return [];
      const sum = sumOfSides(items);
      const [now, base] = ["now", "base"].map((side) => Math.max(name[use][side] - sum[side], 0));
      const host = counted.length ? undefined : homes.get(names[name[use].hottestHost]);
      return [{ name, use, count, now, base, host }];
    }),
  );
}

// If a function has several grey boxes, there is no telling which has the place.
function foldedBoxIn(host, use) {
  const mayHold = (node) => node.folded && (use === "called" || node.kind === INLINEE);
  const boxes = host ? recordsIn(host).filter(mayHold) : [];
  return boxes.length === 1 ? boxes[0] : host;
}

// Whether a matching inlinee is inside another, whose samples include its own.
const isNested = (node) =>
  closest(node.parent, (above) => above.kind === INLINEE && isMatch(above));

// The sums of one use over all matching names. They are exact but for the inlined copies of several
// names in a folded report, where one may be inside another unseen.
function totalsOf(use) {
  const uses = [...search.names].map((name) => name[use]);
  const places = sumOf(uses, (one) => one.places);
  const used = uses.filter((one) => one !== UNUSED);
  if (used.length === 1) return used[0];
  if (use !== "inlined") return { places, ...sumOfSides(uses) };
  const outermost = search.places.filter((node) => node.kind === INLINEE && !isNested(node));
  return { places, ...sumOfSides(outermost), isPartial: isFolded };
}
