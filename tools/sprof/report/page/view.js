// What the reader is looking at. It lives in the URL, so Back, a reload and a link all restore it.

const DEFAULT_VIEW = {
  search: "",
  list: "", // the tab of the upper list; "" takes the first that has rows
  status: "",
  sort: "", // a column of the upper list, with "-" before it to descend
  widths: comparing ? "both" : "now",
  records: "", // the tab of the lower list
  order: "", // its sort
};

// `isLost` says that the URL names a place that this report lacks.
const view = { ...DEFAULT_VIEW, zoom: root, isLost: false };

// FNV-1a. It keeps a link short, and good for another report of the same program.
function digestOf(text) {
  let hash = 0x811c9dc5;
  for (let i = 0; i < text.length; i++) hash = Math.imul(hash ^ text.charCodeAt(i), 0x1000193);
  return (hash >>> 0).toString(36);
}

// What tells a node from its siblings.
function stepOf(node) {
  if (node.narrow) return `more_${node.start}_${node.end}`;
  if (node.folded) return `folded_${node.kind}`;
  if (node.parent === root) return node.name.symbol;
  return formatLocation(node) + (node.name ? `_${digestOf(node.name.symbol)}` : "");
}

function childAt(node, step) {
  const child = node.children.find((candidate) => stepOf(candidate) === step);
  const range = step.match(/^more_(\d+)_(\d+)$/);
  return child ?? (range && !node.narrow ? gather(node, +range[1], +range[2]) : undefined);
}

function urlOfView() {
  const parameters = new URLSearchParams();
  const [top, ...rest] = [...ancestorsOf(view.zoom), view.zoom].slice(1).map(stepOf);
  if (top !== undefined) parameters.set("function", top);
  if (rest.length) parameters.set("in", rest.join(" "));
  for (const key in DEFAULT_VIEW)
    if (view[key] !== DEFAULT_VIEW[key]) parameters.set(key, view[key]);
  return `#${parameters}`;
}

function readView() {
  const parameters = new URLSearchParams(location.hash.slice(1));
  for (const key in DEFAULT_VIEW) view[key] = parameters.get(key) ?? DEFAULT_VIEW[key];
  if (!comparing || !["now", "base"].includes(view.widths)) view.widths = DEFAULT_VIEW.widths;
  weigh(view.widths);
  Object.assign(view, { zoom: root, isLost: false });
  for (const step of [
    ...parameters.getAll("function"),
    ...(parameters.get("in")?.split(" ") ?? []),
  ]) {
    const child = childAt(view.zoom, step);
    view.isLost = !child;
    if (view.isLost) break;
    view.zoom = child;
  }
}

// Changes the view, as a new entry of the history unless it `amends` the last.
function go(changes, amends = false) {
  const before = urlOfView();
  Object.assign(view, changes, { isLost: false });
  // What one side lacks can be seen only with the widths of the other.
  if (view.zoom[view.widths] === null) view.widths = "both";
  const url = urlOfView();
  draw();
  if (url !== before) history[amends ? "replaceState" : "pushState"](null, "", url);
}

// The lower list starts afresh, with the first kind of record that the new frame has.
const zoomTo = (node) => go({ zoom: node, records: "" });
const goUp = () => zoomTo(view.zoom.parent ?? root);
const searchFor = (name) => go({ search: exactSearch(name), list: "places", status: "", sort: "" });

// A callee that has no record here may still be inlined or called elsewhere.
function followCall(target) {
  const callee = calleeOf(target);
  if (callee) zoomTo(callee);
  else searchFor(target.name);
}
