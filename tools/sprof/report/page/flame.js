// The flame graph, which grows downwards. It is one stop for the Tab key, and arrows move in it.

const ROW_HEIGHT = 20;
const MAX_ANCESTORS = 40;

// `rows` hold the boxes of layout.js, each with its `element`. `current` takes the focus.
const flame = { rows: [], current: null, zoom: null, drawnFor: null, boxOf: new WeakMap() };

// The longest form of the name that is likely to fit.
function boxLabel(node, width) {
  const room = width / 6.2;
  const label = fullLabel(node);
  if (room < 4.5) return "";
  if (node.kind === LINE && !node.folded && !node.narrow && label.length >= room)
    return formatLocation(node);
  if (!node.name) return label.length < room || room > 12 ? label : "";
  const dress = (form) => (node.kind === TARGET ? "→ " : "") + withTag(form, node.name);
  if (dress(label).length < room) return dress(label);
  const forms = [9, 2].map((parts) => dress(shortName(label, parts)));
  return forms.find((form) => form.length < room) ?? dress(shortName(label, 1));
}

function makeBox(box, row, whole, holdsUnseen) {
  const { node, left, width } = box;
  const made = (box.element = element("div", "", boxLabel(node, width)));
  made.classList.toggle("line", node.kind === LINE);
  made.classList.toggle("match", isMatch(node));
  made.classList.toggle("holds", holdsUnseen && !isMatch(node));
  made.classList.toggle("zoom", node === view.zoom);
  made.style.left = `min(${(100 * left) / whole}%, 100% - ${MIN_WIDTH}px)`;
  made.style.width = `${(100 * width) / whole}%`;
  made.style.top = `${row * ROW_HEIGHT}px`;
  made.style.backgroundColor = colourOf(node);
  made.role = "button";
  made.tabIndex = -1;
  box.row = row;
  flame.boxOf.set(made, box);
  return made;
}

// The rows of layOut(), under a row for each frame that leads to the zoom.
function rowsWithAncestors(width) {
  const rows = layOut(view.zoom, width);
  for (const node of ancestorsOf(view.zoom).slice(-MAX_ANCESTORS).reverse()) {
    rows[0][0].above = { node, left: 0, width };
    rows.unshift([rows[0][0].above]);
  }
  return rows;
}

function drawBoxes(width) {
  const rows = (flame.rows = rowsWithAncestors(width));
  const opened = new Set(rows.flat().map((box) => box.above));
  const made = document.createDocumentFragment();
  rows.forEach((row, index) => {
    for (const box of row)
      made.append(makeBox(box, index, width, !opened.has(box) && isFound(box.node)));
  });
  byId("flame").replaceChildren(made);
  byId("flame").style.height = `${rows.length * ROW_HEIGHT}px`;
}

function drawFlame() {
  byId("up").disabled = byId("reset").disabled = view.zoom === root;
  byId("side").value = view.widths;
  const width = byId("flame").clientWidth;
  const drawnFor = JSON.stringify([width, view.widths, search.text]);
  if (flame.zoom === view.zoom && flame.drawnFor === drawnFor) return;
  const hadFocus = byId("flame").contains(document.activeElement);
  const [previous, hasMoved] = [flame.current?.node, flame.zoom !== view.zoom];
  Object.assign(flame, { zoom: view.zoom, drawnFor });
  drawFlameLegend();
  drawBoxes(width);

  const boxOfNode = (node) => flame.rows.flat().find((box) => box.node === node);
  const zoomBox = boxOfNode(view.zoom);
  setCurrent((!hasMoved && boxOfNode(previous)) || zoomBox);
  if (hadFocus) focusFlame();
  if (hasMoved) {
    const pane = byId("flame-scroll");
    pane.scrollTop = (zoomBox.row + 1) * ROW_HEIGHT - pane.clientHeight / 2;
  }
  hideTooltip();
}

function setCurrent(box) {
  if (flame.current) flame.current.element.tabIndex = -1;
  flame.current = box;
  box.element.tabIndex = 0;
  box.element.setAttribute(
    "aria-label",
    [fullLabel(box.node), ...describeNode(box.node)].join(". "),
  );
}

const focusFlame = () => flame.current.element.focus({ preventScroll: true });

function neighbourOf(box, key) {
  const row = flame.rows[box.row];
  const neighbours = {
    ArrowLeft: row[row.indexOf(box) - 1],
    ArrowRight: row[row.indexOf(box) + 1],
    ArrowUp: box.above,
    ArrowDown: flame.rows[box.row + 1]?.find((below) => below.above === box),
    Home: row[0],
    End: row.at(-1),
  };
  return key in neighbours ? (neighbours[key] ?? box) : null;
}

function activateBox({ node }) {
  if (node.kind === TARGET && node.name) followCall(node);
  else zoomTo(node);
}

function pressInFlame(event) {
  if (event.altKey || event.ctrlKey || event.metaKey) return;
  const neighbour = neighbourOf(flame.current, event.key);
  if (neighbour) neighbour.element.focus();
  else if (event.key === "Enter" || event.key === " ") activateBox(flame.current);
  else return;
  event.preventDefault();
}

function onBox(type, action) {
  byId("flame").addEventListener(type, (event) => {
    if (flame.boxOf.has(event.target)) action(flame.boxOf.get(event.target), event);
    else hideTooltip();
  });
}

function startFlame() {
  onBox("click", activateBox);
  onBox("mousemove", ({ node }, event) => showTooltip(node, event.clientX, event.clientY));
  onBox("focusin", (box) => {
    setCurrent(box);
    const { left, top } = box.element.getBoundingClientRect();
    if (box.element.matches(":focus-visible")) showTooltip(box.node, left, top + ROW_HEIGHT / 2);
  });
  byId("flame").addEventListener("keydown", pressInFlame);
  byId("flame").addEventListener("mouseleave", hideTooltip);
  byId("flame").addEventListener("focusout", hideTooltip);

  byId("side").hidden = !comparing;
  byId("side").addEventListener("change", ({ target: { value } }) => {
    const zoom = closest(view.zoom, (node) => !node.narrow && node[value] !== null);
    go({ widths: value, zoom });
  });
  // A button that is disabled at the top cannot keep the focus.
  for (const [id, action] of [
    ["up", goUp],
    ["reset", () => zoomTo(root)],
  ]) {
    byId(id).addEventListener("click", () => {
      action();
      if (byId(id).disabled) focusFlame();
    });
  }
  new ResizeObserver(() => requestAnimationFrame(drawFlame)).observe(byId("flame-scroll"));
}
