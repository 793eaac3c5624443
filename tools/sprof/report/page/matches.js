// What a search found: a sentence for each way in which the names are used, and the lists of the
// names and of their places.

function describeCopies() {
  const totals = totalsOf("inlined");
  const inlined = [...search.names].filter((name) => name.inlined !== UNUSED);
  const copies = search.places.filter((node) => node.kind === INLINEE && Number(node.now));
  const hosts = inlined.length === 1 ? totals.hosts : new Set(copies.map(hostOf)).size;
  const least = totals.isPartial ? "at least " : "";
  return (
    `${plural(totals.places, "copy", "copies")} in ${least}${plural(hosts, UNIT)}, ` +
    `with ${least}${describeSamples(totals)}`
  );
}

function describeCalls() {
  const { places, now, base } = totalsOf("called");
  const before = comparing ? ` (base: ${formatCount(base)})` : "";
  return `${plural(now, "time")}${before} from ${plural(places, "site")}`;
}

// The contexts below a matching caller, each once.
function describeCallees() {
  const below = matchingFunctions().filter(({ node }) => closest(node.parent, isMatch));
  const callers = [...search.names].filter((name) => name.caller !== UNUSED);
  const totals =
    callers.length === 1 ? callers[0].caller : { places: below.length, ...sumOfSides(below) };
  const least = isFolded && callers.length > 1 ? "at least " : "";
  return `of ${least}${plural(totals.places, "context")}, with ${describeSamples(totals)}`;
}

// The names that no search can find, or "".
function describeNamesLeftOut() {
  const { now, base } = data.names_left_out;
  if (!now && !base) return "";
  return plural(now, "cold name") + (comparing ? ` (base: ${formatCount(base)})` : "");
}

function describeMiss() {
  const reasons = ["No name with samples matches."];
  if ([data.profile, data.base].some((side) => side?.flags.includes("md5")))
    reasons.push("An MD5 profile finds a name only by the whole of its mangled form.");
  if (describeNamesLeftOut()) reasons.push(`${describeNamesLeftOut()} did not fit --max-size.`);
  return reasons.join(" ");
}

function drawMatches() {
  byId("matches").hidden = !search.text;
  const facts = [
    ["own", "Own", () => describeSamples(totalsOf("own"))],
    ["inlined", "Inlined", describeCopies],
    ["called", "Called", describeCalls],
    ["caller", "Caller", describeCallees],
  ]
    .filter(([use]) => [...search.names].some((name) => name[use] !== UNUSED))
    .map(([, title, describe]) => span("", element("b", "", `${title}: `), `${describe()}.`));
  byId("matches").replaceChildren(...(search.names.size ? facts : [describeMiss()]));
}

function namesTab() {
  const rows = [...search.names];
  const useColumns = (use, title, hint) =>
    [...(comparing ? ["base"] : []), "now"].map((side) => ({
      ...countColumn(
        side === "now" ? use : `base-${use}`,
        side === "now" ? title : `Base ${title.toLowerCase()}`,
        rows,
        (name) => name[use][side],
      ),
      hint,
    }));
  const sumOfName = (name) => Number(name.own.now) + Number(name.inlined.now);
  return {
    key: "names",
    title: "Names",
    count: rows.length,
    rows: rows.sort((a, b) => sumOfName(b) - sumOfName(a)),
    columns: [
      ...useColumns("own", "Own", "Samples where it is not inlined"),
      ...useColumns("inlined", "Inlined", "Samples in its inlined copies"),
      countColumn("copies", "Copies", rows, (name) => name.inlined.places),
      ...useColumns("called", "Calls", "Its counts as a call target"),
      ...(hasContexts
        ? useColumns("caller", "In callees", "Samples in the contexts below it")
        : []),
      nameColumn("Name", { key: plainName, cell: nameNodes, hintOf: fullName }),
    ],
    activate: searchFor,
  };
}

function foldedPlaceNodes({ name, count, host }) {
  const hottest = host ? `, the hottest in ${shortName(host.name.text, 2)}` : "";
  return [
    span("path", shortName(name.text, 3)),
    span("aside", ` in ${plural(count, "folded place")}${hottest}`),
  ];
}

// A row has the `node` of a place, or stands for those of a `name` that are folded.
function placesTab() {
  const shown = search.places.map((node) => {
    const { now, base } = node.record ?? node;
    return { node, name: node.name, use: useOf(node), now, base };
  });
  const rows = shown.concat(search.folded);
  const hasShare = (row) => row.use !== "called";
  return {
    key: "places",
    title: "Places",
    count: rows.length,
    rows,
    columns: [
      ...(comparing ? [shareColumn("base", "Base", hasShare)] : []),
      shareColumn("now", "Share", hasShare),
      { ...countColumn("now", "Samples", rows), hint: "Of a call target, its count" },
      {
        id: "use",
        title: "Use",
        width: 7,
        className: "",
        ascends: true,
        key: (row) => row.use,
        cell: (row) => row.use,
      },
      nameColumn("Place", {
        key: (row) => plainName(row.name),
        cell: (row) => (row.node ? hostedPlaceNodes(row.node) : foldedPlaceNodes(row)),
        hintOf: (row) => (row.node ? placeHint(row.node) : fullName(row.name)),
      }),
    ],
    defaultSort: "-now",
    rowOf: (zoom) => shown.find((row) => row.node === zoom),
    activate: ({ node, host }) => (node ?? host) && zoomTo(node ?? host),
  };
}

// The function that holds a copy or call is what a reader looks for, so it stays in view.
function hostedPlaceNodes(node) {
  const host = hostOf(node);
  if (host === node) return placeNodes(node);
  const site = closest(node, (above) => above.parent === host);
  return [
    span("path", briefName(node.name)),
    span("aside", `${callersOf(node, host)} ← `),
    span("path", `${briefName(host.name)}:${formatLocation(site)}`),
    span("aside", callersOf(host)),
  ];
}
