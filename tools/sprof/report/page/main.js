// Draws the page and connects its parts.

drawHeader();
drawNotices();
drawTotals();
drawSections();
startTable();
drawRows();
startFlame();
drawFlame();
drawCurve();

byId("search").addEventListener("input", ({ target }) => {
  setSearch(target.value);
  drawRows();
  drawFlame();
});

addEventListener("keydown", (event) => {
  if (event.target === byId("search")) return;
  if (event.key === "Escape") zoom(root);
  if (event.key === "/") {
    event.preventDefault();
    byId("search").focus();
  }
});

// The page narrows when a scroll bar appears, for which there is no resize event.
new ResizeObserver(() => {
  if (byId("flame").clientWidth === flame.width) return;
  requestAnimationFrame(() => {
    drawFlame();
    drawCurve();
  });
}).observe(byId("flame"));
