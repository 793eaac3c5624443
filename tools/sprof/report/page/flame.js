// The flame graph, which grows downwards, and the list of what the zoomed frame holds.

const ROW_HEIGHT = 20;
const MIN_WIDTH = 3; // narrower boxes are drawn as one
const MAX_ROWS = 1100;
const MAX_ANCESTORS = 40;
const MAX_RECORDS = 2000;
const GREY = "#d5d9e0";
const KIND_COLOURS = [
  [24, 88, 70],
  [42, 90, 72],
  [150, 32, 82],
  [205, 68, 80],
];

const flame = { focus: root, side: comparing ? "both" : "now", width: 0, nodeOfBox: new WeakMap() };

const sumOf = (list, value) => list.reduce((sum, item) => sum + value(item), 0);

// Gives every node a `weight`, as a share of the samples. A frame weighs its total. Counts of lines are in other
// units, so lines divide what the frame's callees leave, and targets divide their line.
function weigh() {
  const sides = flame.side === "both" ? ["now", "base"] : [flame.side];
  const countOf = (node) => sumOf(sides, (side) => shareOf(node[side], side));
  const all = [root, ...nodes];
  for (const node of all.filter(isFrame).reverse()) {
    const callees = sumOf(node.children.filter(isFrame), (child) => child.weight);
    node.weight = Math.max(countOf(node), callees);
    node.own = node.weight - callees;
  }
  for (const node of all) {
    if (!node.children.length) continue;
    const parts = node.children.filter((child) => !isFrame(child));
    const counted = sumOf(parts, countOf);
    const scale = isFrame(node)
      ? node.own / counted
      : node.weight / Math.max(counted, countOf(node));
    for (const part of parts) part.weight = countOf(part) * scale || 0;
  }
}

const growthOf = (item) => Math.log(shareOf(item.now, "now") / shareOf(item.base, "base")) || 0;

// The factor of change that gets the full colour: the least that covers nine tenths of the samples.
const FULL_FACTOR =
  [1.1, 1.25, 1.5, 2].find((factor) => {
    const beyond = functions.filter((record) => Math.abs(growthOf(record)) > Math.log(factor));
    return sumOf(beyond, (record) => shareOf(record.now, "now")) < 0.1;
  }) ?? 4;

// From -1, for a share that fell by the full factor, to 1 for one that grew by it.
function changeColour(strength) {
  const size = Math.min(Math.abs(strength), 1);
  return `hsl(${strength > 0 ? 6 : 214} ${88 * Math.min(4 * size, 1)}% ${93 - 24 * size}%)`;
}

function colourOf(node) {
  if (node.kind === ROOT || node.folded || node.narrow) return GREY;
  if (comparing) return changeColour(growthOf(node) / Math.log(FULL_FACTOR));
  const [hue, saturation, lightness] = KIND_COLOURS[node.kind];
  const shade = isFrame(node) ? ((node.name * 7) % 5) - 2 : 0;
  return `hsl(${hue + 1.5 * shade} ${saturation}% ${lightness + 2 * shade}%)`;
}

// The longest form of the name that is likely to fit.
function boxLabel(node, width) {
  const room = width / 6.2;
  const label = fullLabel(node);
  if (room < 4.5) return "";
  if (node.kind === LINE && !node.folded && !node.narrow && label.length >= room)
    return formatLocation(node);
  if (!hasName(node)) return label.length < room || room > 12 ? label : "";
  const prefix = node.kind === TARGET ? "→ " : "";
  if (label.length < room) return prefix + label;
  const fitting = [9, 2].map((parts) => shortName(label, parts)).find((form) => form.length < room);
  return prefix + (fitting ?? shortName(label, 1));
}

function makeBox(node, left, width, row) {
  const box = element("div", node.kind === LINE ? "line" : "", boxLabel(node, width));
  box.classList.toggle("match", isMatch(node));
  box.style.left = `${(100 * left) / flame.width}%`;
  box.style.width = `${(100 * width) / flame.width}%`;
  box.style.top = `${row * ROW_HEIGHT}px`;
  box.style.background = colourOf(node);
  flame.nodeOfBox.set(box, node);
  return box;
}

// The children to draw, widest first, with those too narrow to see gathered in a node of their own.
function visibleChildren(node, scale) {
  const children = node.children
    .filter((child) => child.weight > 0)
    .sort((a, b) => Math.sign(a.folded) - Math.sign(b.folded) || b.weight - a.weight);
  const wide = children.filter((child) => child.weight * scale >= MIN_WIDTH);
  const rest = children.filter((child) => child.weight * scale < MIN_WIDTH);
  const gather = (list) => ({
    kind: list[0].kind,
    narrow: true,
    parent: node,
    children: list,
    weight: sumOf(list, (child) => child.weight),
  });
  // Zooming has to get somewhere, so a node whose children are all narrow is split in several.
  const size = wide.length || node !== flame.focus ? rest.length : Math.ceil(rest.length / 16);
  const groups = [];
  for (let start = 0; start < rest.length; start += size)
    groups.push(gather(rest.slice(start, start + size)));
  const shown = [
    ...wide.filter((child) => !child.folded),
    ...groups,
    ...wide.filter((child) => child.folded),
  ];
  return shown.filter((child) => child.weight * scale >= 1);
}

function drawFlame() {
  const width = (flame.width = byId("flame").clientWidth);
  const boxes = document.createDocumentFragment();
  const above = ancestorsOf(flame.focus).slice(-MAX_ANCESTORS);
  above.forEach((node, row) =>
    boxes.appendChild(makeBox(node, 0, width, row)).classList.add("ancestor"),
  );
  boxes.append(makeBox(flame.focus, 0, width, above.length));

  const scale = width / flame.focus.weight;
  let rows = above.length + 1;
  for (let level = [[flame.focus, 0]]; rows < MAX_ROWS; rows++) {
    const next = [];
    for (let [node, left] of level) {
      if (node.narrow && node !== flame.focus) continue;
      for (const child of visibleChildren(node, scale)) {
        boxes.append(makeBox(child, left, child.weight * scale, rows));
        next.push([child, left]);
        left += child.weight * scale;
      }
    }
    if (!next.length) break;
    level = next;
  }
  byId("flame").replaceChildren(boxes);
  byId("flame").style.height = `${rows * ROW_HEIGHT}px`;
  byId("reset").disabled = flame.focus === root;
  byId("flame-status").textContent = matchingNames
    ? `Matches, inlined ones included, cover ${formatShare(matchedWeight() / root.weight || 0)}`
    : "Click a box to zoom";
}

function matchedWeight() {
  let weight = 0;
  for (const pending = [root]; pending.length;) {
    const node = pending.pop();
    if (isMatch(node)) weight += node.weight;
    else for (const child of node.children) if (isFrame(child)) pending.push(child);
  }
  return weight;
}

function describeCount(node, side) {
  if (node[side] === null) return "absent";
  if (!isFrame(node)) return `count ${formatCount(node[side])}`;
  return `${plural(node[side], "sample")}, ${formatShare(shareOf(node[side], side))}`;
}

function describe(node) {
  if (node.narrow)
    return [`${formatShare(node.weight / root.weight)}, too narrow to draw; click to zoom`];
  const lines = [];
  if (node.kind === TARGET && !node.folded) lines.push(`called at ${fullLabel(node.parent)}`);
  else if (hasName(node) && node.parent !== root) {
    lines.push(
      `${node.kind === INLINEE ? "inlined" : "called"} at ${PLACE} ${formatLocation(node)}`,
    );
  }
  lines.push(describeCount(node, "now"));
  if (comparing) lines.push(`base: ${describeCount(node, "base")}`);
  if (comparing && isFrame(node)) lines.push(`change: ${formatChange(changeOf(node))} points`);
  return lines;
}

function showTooltip(event) {
  const node = flame.nodeOfBox.get(event.target);
  const tooltip = byId("tooltip");
  tooltip.hidden = !node;
  if (!node) return;
  tooltip.replaceChildren(
    ...[fullLabel(node), ...describe(node)].map((line) => element("div", "", line)),
  );
  tooltip.style.left = "0";
  const below = event.clientY + 16 + tooltip.offsetHeight < innerHeight;
  tooltip.style.top = `${below ? event.clientY + 16 : Math.max(event.clientY - 8 - tooltip.offsetHeight, 0)}px`;
  tooltip.style.left = `${Math.max(Math.min(event.clientX + 12, innerWidth - tooltip.offsetWidth - 24), 0)}px`;
}

function recordRow(node) {
  const what = node.kind === LINE && !node.folded ? "" : fullLabel(node);
  const verb = node.folded ? "" : ["calls ", "inlines ", "", "→ "][node.kind];
  const row = element(
    "tr",
    "",
    numberCell(node.kind === TARGET || node.folded ? "" : formatLocation(node), "muted"),
    ...(comparing ? [numberCell(formatCount(node.base), "muted")] : []),
    numberCell(formatCount(node.now), comparing ? recordClass(node) : ""),
    gaugeCell(node.weight / flame.focus.weight),
    element("td", "name", element("span", "muted", verb), ...nameNodes(what)),
  );
  row.title = what;
  if (isFrame(node) && !node.folded) onActivate(row, () => zoom(node));
  return row;
}

function drawDetail() {
  const { focus } = flame;
  byId("detail").hidden = focus === root || focus.narrow || !focus.children.length;
  if (byId("detail").hidden) return;
  byId("detail-title").replaceChildren(...nameNodes(fullLabel(focus)));
  const records = [...focus.children]
    .sort(
      (a, b) =>
        Math.sign(a.folded) - Math.sign(b.folded) ||
        a.line - b.line ||
        a.discriminator - b.discriminator,
    )
    .flatMap((node) => (node.kind === LINE ? [node, ...node.children] : [node]));
  const titles = [
    PLACE === "line" ? "Line" : "Probe",
    ...(comparing ? ["Base"] : []),
    "Count",
    "",
    "",
  ];
  const body = element("tbody", "", ...records.slice(0, MAX_RECORDS).map(recordRow));
  if (records.length > MAX_RECORDS) {
    const more = element("td", "muted", `and ${formatCount(records.length - MAX_RECORDS)} more`);
    more.colSpan = titles.length;
    body.append(element("tr", "", more));
  }
  byId("records").replaceChildren(
    element(
      "thead",
      "",
      element("tr", "", ...titles.map((title) => element("th", "number", title))),
    ),
    body,
  );
}

function setSide(side) {
  flame.side = byId("side").value = side;
  weigh();
}

function zoom(node) {
  // What one side lacks can be seen only with the widths of the other.
  if (node[flame.side] === null) setSide("both");
  flame.focus = node;
  byId("tooltip").hidden = true;
  drawFlame();
  drawDetail();
}

function startFlame() {
  weigh();
  legend(
    "flame-legend",
    comparing
      ? [
          [-1, `share ÷${FULL_FACTOR} or less`],
          [0, "same"],
          [1, `×${FULL_FACTOR} or more`],
        ].map(([strength, text]) => [changeColour(strength), text])
      : [FUNCTION, INLINEE, LINE, TARGET].map((kind) => [
          colourOf({ kind, name: 1 }),
          nounOf({ kind }),
        ]),
  );
  byId("side").hidden = !comparing;
  byId("side").addEventListener("change", ({ target }) => {
    setSide(target.value);
    zoom(flame.focus.narrow || flame.focus[flame.side] === null ? root : flame.focus);
  });
  byId("reset").addEventListener("click", () => zoom(root));
  byId("flame").addEventListener(
    "click",
    ({ target }) => flame.nodeOfBox.has(target) && zoom(flame.nodeOfBox.get(target)),
  );
  byId("flame").addEventListener("mousemove", showTooltip);
  byId("flame").addEventListener("mouseleave", () => (byId("tooltip").hidden = true));
}
