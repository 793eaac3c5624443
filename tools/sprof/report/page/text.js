// Numbers and places in words.

const GROUPED = new Intl.NumberFormat("en-US");
const COMPACT = new Intl.NumberFormat("en-US", { notation: "compact" });

// A count is null on a side that lacks it, and a string if a double would round it.
const formatCount = (count) => (count === null ? "–" : GROUPED.format(BigInt(count)));

function plural(count, noun, nouns = `${noun}s`) {
  return `${formatCount(count)} ${Number(count) === 1 ? noun : nouns}`;
}

// Three decimals, as `sprof diff` prints, or as many as it takes to tell a figure from zero.
function formatPoints(share) {
  const points = 100 * share;
  if (points === 0) return "0";
  if (points >= 0.001) return points.toFixed(3);
  return points >= 1e-6 ? points.toPrecision(1) : points.toExponential(0);
}

const formatShare = (share) => `${formatPoints(share)}%`;

// A change of share, in percentage points.
function formatChange(change) {
  return (change > 0 ? "+" : change < 0 ? "−" : "") + formatPoints(Math.abs(change));
}

function formatFactor(factor) {
  const size = Math.max(factor, 1 / factor);
  if (!Number.isFinite(size)) return "–";
  return (factor < 1 ? "÷" : "×") + (size < 100 ? size.toFixed(2) : COMPACT.format(size));
}

const changeClass = (change) => (change > 0 ? "hot" : change < 0 ? "cold" : "muted");

function formatSize(bytes) {
  if (bytes < 1000) return `${bytes} B`;
  return bytes < 1e6 ? `${(bytes / 1e3).toFixed(1)} kB` : `${(bytes / 1e6).toFixed(1)} MB`;
}

function formatLocation(node) {
  return node.discriminator ? `${node.line}.${node.discriminator}` : `${node.line}`;
}

const capitalized = (text) => text[0].toUpperCase() + text.slice(1);
