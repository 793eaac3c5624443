// The tab of the lower list that has the source, as `sprof annotate` prints it.

const FILE_NOTES = {
  same: "",
  unchecked: " (the binary has no checksum to check it by)",
  newer: " (newer than the binary: it may have changed)",
  changed: " (changed since the binary was built)",
  missing: " (missing)",
};

// Static functions of different files may share a name, which then has several.
const sourcesByName = new Map();
for (const [ids, rows] of data.sources ?? [])
  for (const id of ids) addTo(sourcesByName, names[id], rows);

// A row is a file's heading, a line, or a call under its line. `nodes` are those of `frame` there.
function sourceRows(frame) {
  const byOffset = new Map();
  for (const node of [...frame.children].sort(byPlace))
    if (!node.folded) addTo(byOffset, node.line, node);
  const rowsOf = (row) => {
    if (row.file !== undefined) return [{ ...row, rank: Infinity, nodes: [] }];
    const [number, now, text, offsets, calls] = row;
    const nodes = offsets.flatMap((offset) => byOffset.get(offset) ?? []);
    const lines = nodes.filter((node) => node.kind === LINE);
    const rank = Number(now);
    const callRow = ([id, count, isInlined]) => {
      const name = typeof id === "number" ? names[id] : null;
      const among = isInlined ? nodes : lines.flatMap((line) => line.children);
      const found = among.filter((node) => node.name && node.name === name);
      return { call: name ?? id, count, isInlined, rank, nodes: found };
    };
    return [{ number, now, text, rank, nodes: lines }, ...calls.map(callRow)];
  };
  return (sourcesByName.get(frame.name) ?? []).flatMap((rows) => rows.flatMap(rowsOf));
}

function sourceCell(row) {
  if (row.file !== undefined) {
    const isSound = ["same", "unchecked"].includes(row.state);
    return [span("file", row.file), span(isSound ? "aside" : "hot", FILE_NOTES[row.state])];
  }
  if (row.call === undefined)
    return row.number ? span("code", row.text) : span("muted", "(code without a line number)");
  const words = row.isInlined ? `${formatCount(row.count)} in inlined` : plural(row.count, "call");
  return [
    span("muted", `    → ${words}${row.isInlined ? "" : " to"} `),
    ...(row.call.text === undefined ? [span("path", row.call)] : nameNodes(row.call)),
  ];
}

function followSourceRow(row) {
  const node = hottestOf(row.nodes);
  if (node?.kind === TARGET) followCall(node);
  else if (node) zoomTo(node);
  else if (row.call?.text !== undefined) searchFor(row.call);
}

function sourceTab(frame) {
  const rows = sourceRows(frame);
  const lines = rows.filter((row) => row.now !== undefined && row.now !== null);
  const hereOf = (row) => sumOf(row.nodes, (node) => Number(node.now));
  const isCounted = new Set(lines);
  const countsColumn = (id, title, hint, countOf) => ({
    ...countColumn(id, title, lines, countOf),
    hint,
    key: (row) => row.rank,
    cell: (row) => (isCounted.has(row) ? formatCount(countOf(row)) : ""),
  });
  const all = countsColumn("now", "Count", "Of all copies and contexts", (row) => row.now);
  const here = countsColumn("here", "Here", "Of the zoomed copy or context alone", hereOf);
  const hasOtherCopies = lines.some((row) => hereOf(row) !== Number(row.now));
  return {
    key: "source",
    title: "Source",
    rows,
    columns: [
      ...(hasOtherCopies ? [{ ...here, key: undefined }] : []),
      all,
      gaugeColumn(lines, (row) => Number(row.now ?? 0)),
      {
        id: "place",
        title: "Line",
        width: 6,
        ascends: true,
        key: (_, index) => index,
        cell: (row) => span("muted", row.number || ""),
      },
      nameColumn("Source", {
        cell: sourceCell,
        hintOf: (row) => row.file ?? row.text ?? row.call.text ?? row.call,
      }),
    ],
    defaultSort: "place",
    start: hottestOf(lines, hasOtherCopies ? hereOf : undefined),
    rowOf: (zoom) => rows.find((row) => row.nodes.includes(zoom)),
    activate: followSourceRow,
    empty: data.sources_left_out
      ? "The binary has no source for it, or that was left out to fit --max-size."
      : "The binary has no source for it.",
  };
}
