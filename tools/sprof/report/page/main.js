// Draws the page and connects its parts.

// Everything that depends on the view is drawn from it here, so that no part falls behind.
function draw() {
  weigh(view.widths);
  setSearch(view.search);
  byId("lost").hidden = !view.isLost;
  drawFinder();
  drawDetail();
  drawFlame();
}

function showUrl() {
  readView();
  draw();
}

const SHORTCUTS = new Map([
  ["/", focusSearch],
  ["Escape", () => zoomTo(root)],
  ["Backspace", goUp],
  ["u", goUp],
]);

addEventListener("keydown", (event) => {
  const isTaken = event.target.matches("input, select") || event.altKey || event.ctrlKey;
  if (isTaken || event.metaKey || !SHORTCUTS.has(event.key)) return;
  event.preventDefault();
  SHORTCUTS.get(event.key)();
});
addEventListener("popstate", showUrl);

drawHeader();
drawNotices();
drawTotals();
drawSections();
startFinder();
startFlame();
showUrl();
drawCurve();
new ResizeObserver(() => requestAnimationFrame(drawCurve)).observe(byId("curve").parentNode);
