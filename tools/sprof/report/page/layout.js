// The widths of the flame graph's boxes, and which of them are drawn.

const MIN_WIDTH = 3; // narrower boxes are drawn as one
const MAX_ROWS = 1100;

const layout = { widths: null, ranked: new Map() };

// Gives every node a `weight`, by the side "now" or "base" or the mean of "both". A frame weighs
// its total. Counts of lines are in other units, so lines divide what the frame's callees leave,
// and targets divide their line.
function weigh(widths) {
  if (layout.widths === widths) return;
  layout.widths = widths;
  layout.ranked.clear();
  const [now, base] = [widths === "base" ? 0 : 1, widths === "now" ? 0 : 1];
  const countOf = (node) => now * shareOf(node.now, "now") + base * shareOf(node.base, "base");
  const calleesOf = (node) => sumOf(node.children, (child) => (isFrame(child) ? child.weight : 0));
  const all = [root].concat(nodes);
  for (const node of all.filter(isFrame).reverse())
    node.weight = Math.max(countOf(node), calleesOf(node));
  for (const node of all) {
    if (!node.children.length) continue;
    const counted = sumOf(node.children, (child) => (isFrame(child) ? 0 : countOf(child)));
    const scale = isFrame(node)
      ? (node.weight - calleesOf(node)) / counted
      : node.weight / Math.max(counted, countOf(node));
    for (const part of node.children) if (!isFrame(part)) part.weight = countOf(part) * scale || 0;
  }
}

// Widest first, and what is folded last.
function rankedChildren(node) {
  if (node.narrow) return node.children;
  if (!layout.ranked.has(node)) {
    const order = (a, b) => Math.sign(a.folded) - Math.sign(b.folded) || b.weight - a.weight;
    layout.ranked.set(node, [...node.children].sort(order));
  }
  return layout.ranked.get(node);
}

// A box that stands for the ranked children of `parent` from `start` up to `end`.
function gather(parent, start, end) {
  const children = rankedChildren(parent).slice(start, end);
  if (!children.length) return undefined;
  const weight = sumOf(children, (child) => child.weight);
  return { kind: children[0].kind, narrow: true, parent, start, end, children, weight, name: null };
}

// The children to draw, with those too narrow to see gathered in a box of their own.
function visibleChildren(node, scale, isZoom) {
  const children = rankedChildren(node);
  const isWide = (child) => child.weight * scale >= MIN_WIDTH;
  const wide = children.filter((child) => isWide(child) && !child.folded);
  const end = children.length - children.filter((child) => child.folded).length;
  const [owner, first] = node.narrow ? [node.parent, node.start] : [node, 0];
  // Zooming has to get somewhere, so a node whose children are all narrow is split in several.
  const size = wide.length || !isZoom ? end : Math.ceil(end / 16);
  const rest = [];
  for (let start = wide.length; start < end; start += size)
    rest.push(gather(owner, first + start, first + Math.min(start + size, end)));
  return [...wide, ...rest, ...children.slice(end)].filter(
    (child) => child.weight * scale >= 1 || isFound(child),
  );
}

// Rows of boxes, from `zoom` down. A box has its `node`, `left` and `width`, and the box `above`.
function layOut(zoom, width) {
  const scale = zoom.weight ? width / zoom.weight : 0;
  const rows = [[{ node: zoom, left: 0, width }]];
  while (rows.length < MAX_ROWS) {
    const row = [];
    for (const above of rows.at(-1)) {
      if (above.width < MIN_WIDTH || (above.node.narrow && above.node !== zoom)) continue;
      let { left } = above;
      for (const node of visibleChildren(above.node, scale, above.node === zoom)) {
        row.push({ node, left, width: node.weight * scale, above });
        left += node.weight * scale;
      }
    }
    if (!row.length) break;
    rows.push(row);
  }
  return rows;
}
