// The list of functions or contexts.

function heatOf(record) {
  const peak = Number(record.peak);
  if (peak > 0 && peak >= Number(data.profile.hot)) return "hot";
  return peak <= Number(data.profile.cold) ? "cold" : "";
}

const STATUS_CLASSES = { appeared: "hot", heated: "hot", vanished: "cold", cooled: "cold" };
const statusClass = (record) => STATUS_CLASSES[record.status] ?? "muted";

function statusColumn() {
  const isInlined = (record) => record.status === "now inlined";
  return {
    id: "status",
    title: "Status",
    width: 9.5,
    className: "",
    ascends: true,
    key: (record) => record.status,
    cell: (record) => span(isInlined(record) ? "link" : statusClass(record), record.status),
    hintOf: (record) =>
      isInlined(record) ? `Its copies have ${plural(record.node.name.inlined.now, "sample")}` : "",
    follow: (record) => (isInlined(record) ? searchFor(record.node.name) : zoomTo(record.node)),
  };
}

function changeColumns() {
  const moveOf = (record) => Math.abs(changeOf(record));
  return [
    changeColumn,
    {
      ...gaugeColumn(functions, moveOf, statusClass),
      id: "move",
      title: "Move",
      hint: "The size of the change, up or down, by which sprof diff ranks",
      key: moveOf,
    },
    {
      id: "factor",
      title: "Factor",
      hint: "The share over the base's share",
      width: 6.5,
      // What appeared or vanished has no factor, and so ranks as if it had stayed.
      key: (record) => (Number(record.now) && Number(record.base) ? factorOf(record) : 1),
      cell: (record) => formatFactor(factorOf(record)),
    },
    statusColumn(),
    shareColumn("base", "Base"),
    shareColumn("now", "Share"),
  ];
}

const contextsOfName = new Map();
for (const { node } of functions) if (node.parent !== root) addTo(contextsOfName, node.name, node);
const callersOfContext = (node) => (node.record.callers ??= callersOf(node));

// Overloads, template instances and distant callers can make two contexts read alike. Such a row
// ends with the whole name of the nearest caller that differs.
function rivalNodes(node) {
  const isRival = (other) => other !== node && callersOfContext(other) === callersOfContext(node);
  let other = contextsOfName.get(node.name)?.find(isRival);
  if (!other) return [];
  while (node.parent !== root && node.parent.name === other.parent.name && !byPlace(node, other))
    [node, other] = [node.parent, other.parent];
  if (node.parent === root) return [];
  return [span("callers", ` (from ${plainName(node.parent.name)}:${formatLocation(node)})`)];
}

const functionColumns = [
  ...(comparing
    ? changeColumns()
    : [shareColumn("now", "Share"), gaugeColumn(functions, (record) => Number(record.now))]),
  countColumn("now", hasContexts ? "Own" : "Samples", functions),
  ...(hasContexts
    ? [
        {
          ...countColumn("below", "With callees", functions, (record) => record.node.now),
          hint: "Its own samples and those of the contexts that it calls, which make up its box",
        },
      ]
    : []),
  { ...countColumn("head", "Head", functions), hint: "Samples at the function's entry" },
  {
    ...countColumn("peak", `Hottest ${PLACE}`, functions),
    hint: "Red if it is hot, and blue if it is cold. Choose one to go there",
    cell: (record) =>
      Number(record.peak)
        ? span(`link ${heatOf(record)}`, formatCount(record.peak))
        : formatCount(record.peak),
    follow: (record) => zoomTo(hottestLineOf(record) ?? record.node),
  },
  nameColumn("Name", {
    key: (record) => plainName(record.node.name),
    cell: ({ node }) => [...placeNodes(node), ...rivalNodes(node)],
    hintOf: (record) => placeHint(record.node),
  }),
];

// A search finds a context by any of its frames.
function matchingFunctions() {
  if (!search.text) return functions;
  const found = new Set();
  for (const node of nodes)
    if (node.kind === FUNCTION && (isMatch(node) || found.has(node.parent))) found.add(node);
  return functions.filter(({ node }) => found.has(node));
}

function functionsTab(matching, status) {
  const rows = status ? matching.filter((record) => record.status === status) : matching;
  return {
    key: "functions",
    title: `${capitalized(UNIT)}s`,
    count: rows.length,
    rows,
    columns: functionColumns,
    defaultSort: comparing ? "-move" : "-now-share",
    rowOf: (zoom) => hostOf(zoom)?.record,
    activate: (record) => zoomTo(record.node),
    empty: `No ${UNIT} to list${isFolded ? ", of those that fit --max-size" : ""}.`,
  };
}
