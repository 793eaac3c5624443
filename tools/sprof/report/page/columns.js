// The columns that several lists have.

// As wide as its title or the largest count in `rows`. Letters and commas are narrower than digits.
function countColumn(id, title, rows, countOf = (row) => row[id]) {
  const largest = largestOf(rows, (row) => Number(countOf(row)));
  return {
    id,
    title,
    width: Math.max(formatCount(largest).replaceAll(",", "").length * 1.2, title.length * 0.9 + 1),
    key: (row) => Number(countOf(row) ?? -1),
    cell: (row) => formatCount(countOf(row)),
  };
}

// The counts of the profile and, before them, of the base.
const sideColumns = (title, rows) => [
  ...(comparing ? [countColumn("base", "Base", rows)] : []),
  countColumn("now", title, rows),
];

const shareColumn = (side, title, hasShare = () => true) => ({
  id: `${side}-share`,
  title,
  hint: `Of all the samples of ${side === "now" ? "this profile" : "the base"}`,
  width: 9,
  key: (row) => (hasShare(row) ? Number(row[side] ?? -1) : -1),
  cell: (row) =>
    row[side] === null || !hasShare(row) ? "–" : formatShare(shareOf(row[side], side)),
});

function gaugeColumn(rows, valueOf, classOf = () => "") {
  const largest = largestOf(rows, valueOf);
  return {
    id: "gauge",
    title: "",
    width: 6,
    className: "gauge",
    cell: (row) => gauge(valueOf(row) / largest, classOf(row)),
  };
}

const changeColumn = {
  id: "change",
  title: "Change",
  hint: "Of the share of the samples, in percentage points. Sorts by growth",
  width: 9,
  key: changeOf,
  cell: (row) => span(changeClass(changeOf(row)), formatChange(changeOf(row))),
};

const nameColumn = (title, more) => ({
  id: "name",
  title,
  className: "name",
  ascends: true,
  ...more,
});
