// The figures of the box that is under the pointer or has the focus.

function hideTooltip() {
  byId("tooltip").hidden = true;
}

function describeSite(node) {
  if (!node.name || node.parent === root) return [];
  if (node.kind === TARGET) return [`Called at ${fullLabel(node.parent)}`];
  return [`${node.kind === INLINEE ? "Inlined" : "Called"} at ${PLACE} ${formatLocation(node)}`];
}

// Beside the point (x, y) of the window, and inside the window.
function showTooltip(node, x, y) {
  const tooltip = byId("tooltip");
  const title = node.name ? withTag(node.name.text, node.name) : fullLabel(node);
  const lines = [title, ...describeSite(node), ...describeNode(node)];
  if ((node.narrow || node.folded) && isFound(node)) lines.push("Holds a match");
  tooltip.replaceChildren(...lines.map((line) => element("div", "", line)));
  tooltip.hidden = false;
  tooltip.style.left = "0";
  const { offsetWidth: width, offsetHeight: height } = tooltip;
  const top = y + 16 + height < innerHeight ? y + 16 : y - 16 - height;
  tooltip.style.top = `${Math.max(top, 0)}px`;
  tooltip.style.left = `${Math.max(Math.min(x + 12, innerWidth - width - 24), 0)}px`;
}
