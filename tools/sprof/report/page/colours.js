// The colours of the flame graph's boxes: by kind, or against a base by change.

const GREY = "#d5d9e0";
const KIND_COLOURS = [
  [24, 88, 70],
  [42, 90, 72],
  [150, 32, 82],
  [205, 68, 80],
];

const growthOf = (item) => Math.log(factorOf(item)) || 0;

// The factor of change that gets the full colour: the least that covers nine tenths of the samples.
function findFullFactor() {
  const covers = (factor) => {
    const beyond = functions.filter((record) => Math.abs(growthOf(record)) > Math.log(factor));
    return sumOf(beyond, (record) => shareOf(record.now, "now")) < 0.1;
  };
  return [1.1, 1.25, 1.5, 2].find(covers) ?? 4;
}

const FULL_FACTOR = comparing ? findFullFactor() : null;

// From -1, for a share that fell by the full factor, to 1 for one that grew by it.
function changeColour(strength) {
  const size = Math.min(Math.abs(strength), 1);
  return `hsl(${strength > 0 ? 6 : 214} ${88 * Math.min(4 * size, 1)}% ${93 - 24 * size}%)`;
}

function kindColour(kind, shade = 0) {
  const [hue, saturation, lightness] = KIND_COLOURS[kind];
  return `hsl(${hue + 1.5 * shade} ${saturation}% ${lightness + 2 * shade}%)`;
}

function colourOf(node) {
  if (node.kind === ROOT || node.folded || node.narrow) return GREY;
  if (comparing) return changeColour(growthOf(node) / Math.log(FULL_FACTOR));
  return kindColour(node.kind, isFrame(node) ? ((node.name.symbol.length * 7) % 5) - 2 : 0);
}

function drawFlameLegend() {
  const entries = comparing
    ? [
        [changeColour(-1), `share ÷${FULL_FACTOR} or less`],
        [changeColour(0), "same"],
        [changeColour(1), `×${FULL_FACTOR} or more`],
      ]
    : [FUNCTION, INLINEE, LINE, TARGET].map((kind) => [kindColour(kind), nounOf({ kind })]);
  const found = [
    ["var(--match)", "match"],
    ["var(--holds)", "holds one"],
  ];
  legend("flame-legend", search.text ? [...entries, ...found] : entries);
}
