// Elements and wording. Whatever comes from a profile enters the page as a text node.

const byId = (id) => document.getElementById(id);

function element(tag, className, ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...children);
  return made;
}

// Makes a row act on a click or on Enter.
function onActivate(row, action) {
  row.tabIndex = 0;
  row.addEventListener("click", action);
  row.addEventListener("keydown", (event) => event.key === "Enter" && action());
}

function gaugeCell(fraction, className = "") {
  const fill = element("i", className);
  fill.style.width = `${100 * Math.min(fraction || 0, 1)}%`;
  return element("td", "gauge", fill);
}

const numberCell = (text, className = "") => element("td", `number ${className}`, text);

function legend(id, entries) {
  byId(id).replaceChildren(
    ...entries.map(([colour, text]) => {
      const swatch = element("i");
      swatch.style.background = colour;
      return element("span", "", swatch, text);
    }),
  );
}

const GROUPED = new Intl.NumberFormat("en-US");
const COMPACT = new Intl.NumberFormat("en-US", { notation: "compact" });

// A count is null on a side that lacks it, and a string if a double would round it.
const formatCount = (count) => (count === null ? "–" : GROUPED.format(BigInt(count)));

const plural = (count, noun) => `${formatCount(count)} ${noun}${Number(count) === 1 ? "" : "s"}`;

function formatShare(share) {
  return share > 0 && share < 0.00005 ? "<0.01%" : `${(100 * share).toFixed(2)}%`;
}

// A change of share, in percentage points.
function formatChange(change) {
  if (change === 0) return "0";
  const points = Math.abs(100 * change);
  return (change > 0 ? "+" : "−") + points.toFixed(points < 0.1 ? 3 : 2);
}

const changeClass = (change) => (change > 0 ? "hot" : change < 0 ? "cold" : "muted");

function formatSize(bytes) {
  if (bytes < 1000) return `${bytes} B`;
  return bytes < 1e6 ? `${(bytes / 1e3).toFixed(1)} kB` : `${(bytes / 1e6).toFixed(1)} MB`;
}

function formatLocation(node) {
  return node.discriminator ? `${node.line}.${node.discriminator}` : `${node.line}`;
}

const NAME_TOKEN = /\boperator ?(?:\(\)|\[\]|[-+*/%^&|~!=<>,]+|[a-z]+)|->|\w+|[^]/g;

// Cuts a demangled name into runs of its path, and runs that are aside from it: arguments in
// brackets, and all but the type of the <Type as Trait> that opens a Rust path.
function nameRuns(name) {
  const runs = [];
  let depth = 0;
  let opening = name.startsWith("<") ? "type" : null;
  (name.match(NAME_TOKEN) ?? []).forEach((token, index) => {
    let aside = true;
    if (opening && depth === 0 && (index === 0 || token === ">")) opening = index ? null : opening;
    else if ("<([".includes(token)) depth++;
    else if (">)]".includes(token)) depth--;
    else if (opening && depth === 0 && token === "as") opening = "trait";
    else aside = depth > 0 || opening === "trait";
    if (runs.at(-1)?.aside === aside) runs.at(-1).text += token;
    else runs.push({ text: token, aside });
  });
  return runs;
}

// The name with its asides dimmed.
const nameNodes = (name) =>
  nameRuns(name).map(({ text, aside }) => (aside ? element("span", "aside", text) : text));

// The last `count` parts of a demangled name, without return type, arguments or qualifiers.
function shortName(name, count) {
  if (!/::|\(/.test(name)) return name;
  const path = nameRuns(name)
    .map(({ text, aside }) => (aside ? "" : text))
    .join("")
    .replace(/ (const|volatile|&&?)(?= |::|$)| (?=::)/g, "")
    .trim()
    .replace(/^.*(?<!operator) (?=[^ ])/, "");
  // A closure or lambda stays with the function that holds it.
  return (
    path
      .replace(/(::)+/g, "::")
      .split(/::(?!\{)/)
      .filter(Boolean)
      .slice(-count)
      .join("::") || name
  );
}
