// The upper pane: the search, the filter by status, and the list that they choose.

const finder = { list: new List(byId("functions")), madeFor: null, tabs: [], statuses: [] };

// Without a search, the counts are those of `sprof diff`, and include what is folded.
function statusChoices(matching) {
  const choices = data.statuses
    .filter(({ word, count }) => count || word === "identical")
    .map(({ word, count }) => ({
      key: word,
      title: word,
      count: search.text ? matching.filter((record) => record.status === word).length : count,
    }));
  return [{ key: "", title: "all" }, ...choices];
}

function makeTabs() {
  const matching = matchingFunctions();
  finder.statuses = comparing ? statusChoices(matching) : [];
  finder.tabs = [functionsTab(matching, comparing ? view.status : "")];
  if (search.text) finder.tabs.push(placesTab(), namesTab());
  drawMatches();
}

function drawFinder() {
  if (byId("search").value !== view.search) byId("search").value = view.search;
  const madeFor = JSON.stringify([search.text, view.status]);
  if (finder.madeFor !== madeFor) makeTabs();
  finder.madeFor = madeFor;

  const { tabs } = finder;
  const tab =
    tabs.find(({ key }) => key === view.list) ?? tabs.find(({ count }) => count) ?? tabs[0];
  drawChoices("lists", tabs, tab.key, (list) => go({ list, sort: "" }));
  byId("statuses").hidden = !comparing || tab !== tabs[0];
  drawChoices("statuses", finder.statuses, view.status, (status) =>
    go({ status, list: search.text ? tab.key : "" }),
  );
  finder.list.show({
    ...tab,
    sort: view.sort,
    onSort: (sort) => go({ sort }),
    selected: tab.rowOf?.(view.zoom),
  });
}

function startFinder() {
  // The keys of one search make one entry of the history.
  let typedAt = null;
  byId("search").addEventListener("input", ({ target }) => {
    go({ search: target.value, list: "" }, typedAt === location.hash);
    typedAt = location.hash;
  });
  byId("search").addEventListener("blur", () => (typedAt = null));
  byId("search").addEventListener("keydown", (event) => {
    if (event.key === "Escape") go({ search: "", list: "" });
    else if (event.key === "Enter" || event.key === "ArrowDown") byId("functions").focus();
    else return;
    event.preventDefault();
  });
}

function focusSearch() {
  byId("search").focus();
  byId("search").select();
}
