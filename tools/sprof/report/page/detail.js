// The lower list: what the zoomed frame holds. Each kind of record has a tab, as their counts are
// in different units.

const detail = { list: new List(byId("records")), frame: null, tabs: [] };

// `rows` are nodes below `frame`, in the order of their places.
function recordsTab(key, title, frame, rows, unit) {
  const siteOf = (node) => closest(node, (above) => above.parent === frame);
  const isLeaf = (node) => node.kind === LINE && node.parent === frame && !node.folded;
  return {
    key,
    title,
    count: rows.length,
    rows,
    columns: [
      {
        id: "place",
        title: capitalized(PLACE),
        hint: PLACE === "line" ? "Counted from the function's first, with its discriminator" : "",
        width: Math.max(
          largestOf(frame.children, (node) => formatLocation(node).length),
          6,
        ),
        ascends: true,
        key: (_, index) => index,
        cell: (node) => span("muted", siteOf(node).folded ? "" : formatLocation(siteOf(node))),
      },
      ...sideColumns(unit, rows),
      ...(comparing && unit === "Total" ? [changeColumn] : []),
      gaugeColumn(rows, (node) => Number(node.now)),
      nameColumn(key === "lines" ? "Inlined from" : "Name", {
        key: (node) => plainName(closest(node, (above) => above.name).name),
        cell: (node) => (isLeaf(node) ? [] : recordNodes(node, frame)),
        hintOf: placeHint,
      }),
    ],
    defaultSort: frame.now === null ? "-base" : "-now",
    rowOf: (zoom) => zoom,
    activate: (node) => (node.kind === TARGET && node.name ? followCall(node) : zoomTo(node)),
    empty: "None with samples.",
  };
}

// A line of an inlinee goes by that inlinee's name.
function recordNodes(node, frame) {
  if (node.kind !== LINE || node.folded) return placeNodes(node, frame);
  const [, first, rest] = callersOf(node, frame).match(/^ ← (.*?)( ← .*|)$/s);
  return [span("path", first), span("aside", rest)];
}

function tabsOf(frame) {
  const inside = recordsIn(frame);
  const ofKind = (list, kind) => list.filter((node) => node.kind === kind);
  const direct = [...frame.children].sort(byPlace);
  const tabs = [
    recordsTab("lines", `${capitalized(PLACE)}s`, frame, ofKind(inside, LINE), "Count"),
    recordsTab("inlinees", "Inlinees", frame, ofKind(direct, INLINEE), "Total"),
    recordsTab("calls", "Call targets", frame, ofKind(inside, TARGET), "Count"),
  ];
  if (hasContexts)
    tabs.push(recordsTab("callees", "Callees", frame, ofKind(direct, FUNCTION), "Total"));
  return data.sources ? [sourceTab(frame), ...tabs] : tabs;
}

function drawDetailHeading(frame) {
  byId("detail-title").replaceChildren(...nameNodes(frame.name));
  byId("detail-title").title = placeHint(frame);
  byId("detail-facts").replaceChildren(...describeNode(frame).map((text) => span("", `${text}.`)));
}

function drawDetail() {
  const frame = closest(view.zoom, (node) => isFrame(node) && node.name);
  if (!frame && byId("detail").contains(document.activeElement)) focusFlame();
  byId("detail").hidden = !frame;
  if (!frame) return;
  if (detail.frame !== frame) {
    Object.assign(detail, { frame, tabs: tabsOf(frame) });
    drawDetailHeading(frame);
  }
  const { tabs } = detail;
  const chosen = tabs.find(({ key }) => key === view.records);
  const fits = ({ key, rows }) => (view.zoom.kind === TARGET ? key === "calls" : rows.length);
  const fitting = tabs.find(fits);
  const tab = chosen ?? fitting ?? tabs[0];
  drawChoices("kinds", tabs, tab.key, (records) => go({ records }));
  detail.list.show({
    ...tab,
    sort: view.order,
    onSort: (order) => go({ order }),
    selected: tab.rowOf(view.zoom),
  });
}
