// The profile as a whole: flags, totals, the hotness curve and the sections.

const CUTOFFS = { hot: 990000, cold: 999999 };

function drawHeader() {
  const { profile, base } = data;
  const fileName = (path) => path.slice(path.lastIndexOf("/") + 1);
  document.title = `${fileName(profile.path)} – sample profile`;
  byId("title").textContent = fileName(profile.path);
  byId("title").title = profile.path;
  if (base) {
    const alike = fileName(base.path) === fileName(profile.path);
    if (alike) byId("title").textContent = profile.path;
    byId("subtitle").textContent = `against ${alike ? base.path : fileName(base.path)}`;
  }

  const before = (base ?? profile).flags;
  byId("flags").append(element("li", "", profile.format));
  for (const flag of new Set([...profile.flags, ...before])) {
    if (!before.includes(flag)) byId("flags").append(element("li", "hot", `+ ${flag}`));
    else if (!profile.flags.includes(flag))
      byId("flags").append(element("li", "cold", `− ${flag}`));
    else byId("flags").append(element("li", "", flag));
  }
  if (!profile.flags.length && !before.length)
    byId("flags").append(element("li", "muted", "no flags"));
}

function drawNotices() {
  byId("flattened").hidden = !data.flattened;
  byId("sourceless").hidden = !data.sources_left_out;
  byId("sourceless").textContent =
    `Left out to fit --max-size: the source of ${plural(data.sources_left_out ?? 0, "function")}.`;
  const folded = nodes.filter((node) => node.folded);
  if (!folded.length) return;
  const whole = folded.filter((node) => node.kind === FUNCTION);
  const count = sumOf(whole, (node) => node.folded);
  const share = sumOf(whole, (node) => shareOf(node.now, "now"));
  const parts = [];
  if (count) parts.push(`${plural(count, `cold ${UNIT}`)} (${formatShare(share)} of the samples)`);
  if (whole.length < folded.length) parts.push(`the coldest ${PLACE}s and calls of those listed`);
  const unknown = describeNamesLeftOut();
  byId("folded").textContent =
    `Folded to fit --max-size: ${parts.join(" and ")}. They count in every total. ` +
    `A search finds ${unknown ? `all but ${unknown}` : "every name"}.`;
  byId("folded").hidden = false;
}

function drawTotals() {
  const tiles = [
    ["Samples", "samples", "The sum of the totals of all functions"],
    [hasContexts ? "Contexts" : "Functions", "functions", "Top-level records"],
    [PLACE === "line" ? "Lines" : "Probes", "counts", "Body counts, those of inlinees included"],
    ["Largest count", "max_count", "The largest body count"],
    ["Hot threshold", "hot", "The compiler takes a count from here up as hot"],
    ["Cold threshold", "cold", "The compiler takes a count from here down as cold"],
    ["Listed symbols", "symbols", "Names in the profile symbol list"],
  ];
  for (const [label, key, meaning] of tiles) {
    const [now, base] = [data.profile[key], data.base?.[key]];
    if (key === "symbols" && !now && !base) continue;
    const tile = element("div", "", element("dt", "", label), element("dd", "", formatCount(now)));
    if (comparing)
      tile.append(element("dd", "", now === base ? "unchanged" : `was ${formatCount(base)}`));
    tile.title = meaning;
    byId("totals").append(tile);
  }
}

function addShape(parent, tag, attributes, text = "") {
  const shape = document.createElementNS(byId("curve").namespaceURI, tag);
  for (const [name, value] of Object.entries(attributes)) shape.setAttribute(name, value);
  shape.textContent = text;
  return parent.appendChild(shape);
}

// Draws the grid, and returns the functions that place a number of lines and a cutoff on it.
function drawAxes(svg) {
  const most = Math.max(10, Number(data.profile.counts), Number(data.base?.counts ?? 0));
  const [left, right, top, bottom] = [40, svg.clientWidth - 16, 8, svg.clientHeight - 34];
  const x = (lines) =>
    left + ((right - left) * Math.log(Math.max(Number(lines), 1))) / Math.log(most);
  const y = (cutoff) => bottom - ((bottom - top) * cutoff) / 1e6;
  for (let cutoff = 0; cutoff <= 1e6; cutoff += 250000) {
    addShape(svg, "line", { class: "grid", x1: left, x2: right, y1: y(cutoff), y2: y(cutoff) });
    addShape(
      svg,
      "text",
      { x: left - 6, y: y(cutoff) + 4, "text-anchor": "end" },
      `${cutoff / 1e4}%`,
    );
  }
  for (let lines = 1; lines <= most; lines *= 10) {
    addShape(svg, "line", { class: "grid", x1: x(lines), x2: x(lines), y1: top, y2: bottom });
    addShape(
      svg,
      "text",
      { x: x(lines), y: bottom + 14, "text-anchor": "middle" },
      COMPACT.format(lines),
    );
  }
  addShape(
    svg,
    "text",
    { x: (left + right) / 2, y: bottom + 30, "text-anchor": "middle" },
    `${PLACE}s, hottest first`,
  );
  return { x, y };
}

function drawCurve() {
  const svg = byId("curve");
  svg.replaceChildren();
  const { x, y } = drawAxes(svg);
  const pointsOf = (profile) => profile.cutoffs.filter((entry) => entry.count > 0);
  const trace = (entries) =>
    entries.map((entry) => `${x(entry.count)},${y(entry.cutoff)}`).join(" ");
  if (comparing) {
    addShape(svg, "polyline", { class: "base", points: trace(pointsOf(data.base)) });
    legend("curve-legend", [
      ["var(--accent)", "this profile"],
      ["var(--muted)", "base"],
    ]);
  }
  const points = pointsOf(data.profile);
  if (!points.length) return;

  const floor = (entry) => `${x(entry.count)},${y(0)}`;
  addShape(svg, "polygon", {
    class: "area",
    points: `${floor(points[0])} ${trace(points)} ${floor(points.at(-1))}`,
  });
  addShape(svg, "polyline", { points: trace(points) });
  for (const entry of points) {
    const dot = addShape(svg, "circle", { cx: x(entry.count), cy: y(entry.cutoff), r: 3 });
    addShape(
      dot,
      "title",
      {},
      `${entry.cutoff / 1e4}% of the counts: ` +
        `${plural(entry.count, PLACE)} of at least ${formatCount(entry.min_count)}`,
    );
  }
  for (const [name, sign, height] of [
    ["hot", "≥", 310000],
    ["cold", "≤", 60000],
  ]) {
    const entry = points.find((point) => point.cutoff >= CUTOFFS[name]);
    if (!entry) continue;
    const at = x(entry.count);
    const before = at > svg.clientWidth / 3;
    addShape(svg, "line", { class: name, x1: at, x2: at, y1: y(1e6), y2: y(0) });
    addShape(
      svg,
      "text",
      {
        class: name,
        x: at + (before ? -6 : 6),
        y: y(height),
        "text-anchor": before ? "end" : "start",
      },
      `${name} ${sign} ${formatCount(entry.min_count)} (${entry.cutoff / 1e4}%)`,
    );
  }
}

const numberCell = (text, className = "") => element("td", `number ${className}`, text);

// Bytes by section name; a split layout has two sections of some names.
function sectionSizes(profile) {
  const sizes = new Map();
  for (const { name, size } of profile?.sections ?? [])
    sizes.set(name, (sizes.get(name) ?? 0) + size);
  return sizes;
}

function drawSections() {
  const [now, base] = [sectionSizes(data.profile), sectionSizes(data.base)];
  const body = byId("sections").createTBody();
  if (!now.size) {
    body.append(
      element(
        "tr",
        "",
        element("td", "muted", `The ${data.profile.format} format has no sections.`),
      ),
    );
    return;
  }
  const total = [...now.values()].reduce((sum, size) => sum + size, 0);
  byId("file-size").textContent = `${formatSize(total)} as stored`;
  for (const [name, size] of [...now].sort((a, b) => b[1] - a[1])) {
    const row = element(
      "tr",
      size ? "" : "muted",
      element("td", "", name.replace(/Section$/, "")),
      element("td", "gauge", gauge(size / total)),
      numberCell(formatSize(size)),
    );
    if (base.size) row.append(numberCell(`was ${formatSize(base.get(name) ?? 0)}`, "muted"));
    else row.append(numberCell(`${((100 * size) / total).toFixed(1)}%`, "muted"));
    row.title = `${name}: ${plural(size, "byte")}`;
    body.append(row);
  }
}
