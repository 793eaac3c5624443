// The function table. Rows are made a page at a time, as the reader scrolls.

const PAGE_ROWS = 200;
const CALLERS_SHOWN = 8;

function statusOf(record) {
  if (record.base === null) return "appeared";
  if (record.now === null) return "vanished";
  if (record.now === record.base) return "same total";
  const change = changeOf(record);
  if (change === 0) return "same share";
  return change > 0 ? "heated" : "cooled";
}

function heatOf(record) {
  const peak = Number(record.peak);
  if (peak > 0 && peak >= Number(data.profile.hot)) return "hot";
  return peak <= Number(data.profile.cold) ? "cold" : "";
}

function nameCell({ node, name, symbol }) {
  // Callers tell contexts apart, so they get the room of the arguments.
  const cell = element(
    "td",
    "name",
    ...nameNodes(node.parent === root ? name : shortName(name, 9)),
  );
  let callers = "";
  let callee = node;
  for (let shown = 0; callee.parent !== root && shown < CALLERS_SHOWN; shown++) {
    callers += ` ← ${shortName(data.names[callee.parent.name], 2)}:${formatLocation(callee)}`;
    callee = callee.parent;
  }
  if (callers)
    cell.append(element("span", "muted", callers + (callee.parent === root ? "" : " ← …")));
  cell.title = name + callers + (symbol === null ? "" : `\n\n${symbol}`);
  return cell;
}

const countColumn = (title, field) => ({
  title,
  number: true,
  key: (record) => Number(record[field] ?? -1),
  cell: (record) => numberCell(formatCount(record[field])),
});

const shareColumn = (title, side) => ({
  title,
  number: true,
  key: (record) => Number(record[side] ?? -1),
  cell: (record) =>
    numberCell(record[side] === null ? "–" : formatShare(shareOf(record[side], side))),
});

// What the table is first ranked by, and what its gauges show.
const rankOf = (record) => (comparing ? Math.abs(changeOf(record)) : shareOf(record.now, "now"));
const topRank = functions.reduce((most, record) => Math.max(most, rankOf(record)), 0);

const columns = [
  ...(comparing
    ? [
        {
          title: "Change",
          hint: "Of the share of samples, in percentage points",
          number: true,
          key: rankOf,
          cell: (record) =>
            numberCell(formatChange(changeOf(record)), changeClass(changeOf(record))),
        },
        { cell: (record) => gaugeCell(rankOf(record) / topRank, changeClass(changeOf(record))) },
        {
          title: "Status",
          key: statusOf,
          cell: (record) => element("td", recordClass(record), statusOf(record)),
        },
        shareColumn("Base", "base"),
        shareColumn("Share", "now"),
      ]
    : [shareColumn("Share", "now"), { cell: (record) => gaugeCell(rankOf(record) / topRank) }]),
  countColumn("Samples", "now"),
  { ...countColumn("Head", "head"), hint: "Samples at the function's entry" },
  {
    ...countColumn(`Hottest ${PLACE}`, "peak"),
    hint: "Red if it is hot, and blue if it is cold",
    cell: (record) =>
      numberCell(formatCount(record.peak), record.peak === null ? "" : heatOf(record)),
  },
  { title: "Name", name: true, key: (record) => record.name, cell: nameCell },
];

const table = { column: columns[0], descending: true, rows: [] };

function addRows() {
  const body = byId("functions").tBodies[0];
  for (const record of table.rows.slice(body.rows.length, body.rows.length + PAGE_ROWS)) {
    const row = element("tr", "", ...columns.map((column) => column.cell(record)));
    onActivate(row, () => {
      body.querySelector(".selected")?.classList.remove("selected");
      row.classList.add("selected");
      zoom(record.node);
      byId("flame-scroll").scrollIntoView({ block: "nearest" });
    });
    body.append(row);
  }
}

function drawRows() {
  const sign = table.descending ? -1 : 1;
  table.rows = functions
    .filter((record) => !matchingNames || isMatch(record.node))
    .map((record) => [table.column.key(record), record])
    .sort(([a], [b]) => sign * (a < b ? -1 : a > b ? 1 : 0))
    .map(([, record]) => record);
  for (const column of columns) {
    if (column !== table.column) column.header.removeAttribute("aria-sort");
    else column.header.setAttribute("aria-sort", table.descending ? "descending" : "ascending");
  }
  const share = table.rows.reduce((sum, record) => sum + shareOf(record.now, "now"), 0);
  byId("matches").textContent = matchingNames
    ? `${formatCount(table.rows.length)} of ${formatCount(functions.length)} match, with ${formatShare(share)} of the samples`
    : `${formatCount(functions.length)} listed; choose one to zoom the flame graph`;
  byId("functions").tBodies[0].replaceChildren();
  byId("table-scroll").scrollTop = 0;
  addRows();
}

function startTable() {
  byId("table-title").textContent = hasContexts ? "Contexts" : "Functions";
  const headers = byId("functions").createTHead().insertRow();
  for (const column of columns) {
    column.header = headers.appendChild(
      element("th", column.number ? "number" : column.name ? "name" : column.title ? "" : "gauge"),
    );
    if (!column.title) continue;
    const button = column.header.appendChild(element("button", "", column.title));
    button.title = column.hint ?? "";
    button.addEventListener("click", () => {
      table.descending = table.column === column ? !table.descending : Boolean(column.number);
      table.column = column;
      drawRows();
    });
  }
  byId("functions").createTBody();
  byId("table-scroll").addEventListener("scroll", ({ target }) => {
    if (target.scrollHeight - target.scrollTop < 3 * target.clientHeight) addRows();
  });
}
