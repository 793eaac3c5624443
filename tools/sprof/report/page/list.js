// A table that sorts, is one stop for the Tab key, and makes only the rows that are in view.
//
// show() takes its content:
//   rows, columns   a column has an `id`, a `title`, a `width` in characters (none for the one that
//                   takes the rest) and cell(row); and perhaps key(row) to sort by, `ascends`,
//                   a `hint`, hintOf(row), a `className`, and follow(row) for a link
//   sort, onSort    a column's id, with "-" before it to descend. `defaultSort` stands in for it
//   selected        the row to mark and bring into view
//   start           the row to begin at if none is selected
//   activate(row)   what a click or Enter does
//   empty           the words for no rows
// Arrow keys move a cursor over the rows, and over the links in a row.

const SPARE_ROWS = 12;
const CROWDED_WIDTH = 50; // characters of figures that leave a narrow window no room for a name

class List {
  #table;
  #content = { rows: [], columns: [] };
  #sort;
  #rows = [];
  #first = 0; // of the rows that are made
  #cursor = 0;
  #link = -1;

  constructor(table) {
    this.#table = table;
    table.createTHead().insertRow().role = "row";
    table.createTBody();
    table.addEventListener("scroll", () => this.#firstInView !== this.#first && this.#drawRows());
    table.addEventListener("keydown", (event) => event.target === table && this.#press(event));
    table.tBodies[0].addEventListener("click", (event) => this.#click(event));
    new ResizeObserver(() => this.#drawRows()).observe(table, { box: "border-box" });
  }

  show(content) {
    const before = this.#content;
    const sortable = (sort) => content.columns.some(({ id, key }) => key && id === idOfSort(sort));
    const sort = sortable(content.sort ?? "") ? content.sort : content.defaultSort;
    const isNew = content.rows !== before.rows || sort !== this.#sort;
    const moves = content.rows !== before.rows || content.selected !== before.selected;
    this.#content = content;
    if (isNew) {
      this.#sort = sort;
      this.#rows = sortRows(content.rows, content.columns, sort);
      [this.#cursor, this.#link, this.#table.scrollTop] = [0, -1, 0];
      this.#drawHeader();
    }
    this.#drawRows();
    const selected = moves ? this.#rows.indexOf(content.selected) : -1;
    if (selected >= 0) this.#moveTo(selected, true);
    else if (isNew && content.start) this.#moveTo(this.#rows.indexOf(content.start), true);
  }

  // Puts the cursor on a row and scrolls to it, with those around it if it is `far` away.
  #moveTo(index, far = false) {
    const table = this.#table;
    this.#cursor = Math.max(Math.min(index, this.#rows.length - 1), 0);
    const top = this.#cursor * this.#rowHeight;
    const slack = table.clientHeight - table.tHead.offsetHeight - this.#rowHeight;
    if (top < table.scrollTop) table.scrollTop = top - (far ? slack / 2 : 0);
    else if (top > table.scrollTop + slack) table.scrollTop = top - slack / (far ? 2 : 1);
    this.#drawRows();
  }

  get #rowHeight() {
    return parseFloat(getComputedStyle(this.#table).getPropertyValue("--row"));
  }

  get #firstInView() {
    return Math.max(Math.floor(this.#table.scrollTop / this.#rowHeight) - SPARE_ROWS, 0);
  }

  get #links() {
    return this.#content.columns.filter((column) => column.follow);
  }

  #drawHeader() {
    const cells = this.#content.columns.map((column) => {
      const cell = cellOf("th", column);
      cell.title = column.hint ?? "";
      if (!column.key) {
        cell.append(column.title);
        return cell;
      }
      const isSorted = column.id === idOfSort(this.#sort);
      const descends = isSorted ? this.#sort.startsWith("-") : column.ascends;
      if (isSorted) cell.setAttribute("aria-sort", descends ? "descending" : "ascending");
      const resort = () => this.#content.onSort((descends ? "" : "-") + column.id);
      cell.append(button(column.id, resort, column.title));
      return cell;
    });
    replaceKeepingFocus(this.#table.tHead.rows[0], cells);
    const figures = sumOf(this.#content.columns, ({ width = 0 }) => width);
    this.#table.classList.toggle("crowded", figures > CROWDED_WIDTH);
    this.#table.setAttribute("aria-rowcount", this.#rows.length + 1);
  }

  #makeRow(row, index) {
    const { columns, selected } = this.#content;
    const isCursor = index === this.#cursor;
    const cells = columns.map((column) => {
      const cell = cellOf("td", column);
      cell.append(...[column.cell(row)].flat());
      if (column.hintOf) cell.title = column.hintOf(row);
      cell.classList.toggle("cursor", isCursor && column === this.#links[this.#link]);
      return cell;
    });
    const made = element("tr", "", ...cells);
    made.role = "row";
    made.id = `${this.#table.id}-${index}`;
    made.dataset.index = index;
    made.setAttribute("aria-rowindex", index + 2);
    made.setAttribute("aria-selected", row === selected);
    made.classList.toggle("cursor", isCursor && this.#link < 0);
    return made;
  }

  #drawRows() {
    const [table, height, count] = [this.#table, this.#rowHeight, this.#rows.length];
    const body = table.tBodies[0];
    body.style.height = count ? `${count * height}px` : "";
    const first = (this.#first = this.#firstInView);
    const end = first + Math.ceil(table.clientHeight / height) + 2 * SPARE_ROWS;
    body.style.paddingTop = `${first * height}px`;
    body.dataset.empty = this.#content.empty ?? "";
    body.replaceChildren(
      ...this.#rows.slice(first, end).map((row, i) => this.#makeRow(row, first + i)),
    );
    table.setAttribute("aria-activedescendant", count ? `${table.id}-${this.#cursor}` : "");
  }

  #act(column) {
    const row = this.#rows[this.#cursor];
    if (row) (column?.follow ?? this.#content.activate)?.(row);
  }

  #click({ target }) {
    const cell = target.closest("td");
    // Selecting a name to copy it is no click.
    if (!cell || (getSelection().containsNode(cell, true) && !getSelection().isCollapsed)) return;
    [this.#cursor, this.#link] = [Number(cell.parentNode.dataset.index), -1];
    this.#act(this.#content.columns[cell.cellIndex]);
  }

  #press(event) {
    if (event.altKey || event.ctrlKey || event.metaKey) return;
    const page = Math.max(Math.floor(this.#table.clientHeight / this.#rowHeight) - 2, 1);
    const all = this.#rows.length;
    const rows = { ArrowDown: 1, ArrowUp: -1, PageDown: page, PageUp: -page, End: all, Home: -all };
    const links = { ArrowRight: 1, ArrowLeft: -1 };
    if (event.key === "Enter") this.#act(this.#links[this.#link]);
    else if (event.key in rows || event.key in links) {
      const link = this.#link + (links[event.key] ?? 0);
      this.#link = Math.max(Math.min(link, this.#links.length - 1), -1);
      this.#moveTo(this.#cursor + (rows[event.key] ?? 0));
    } else return;
    event.preventDefault();
  }
}

const idOfSort = (sort = "") => sort.replace(/^-/, "");

function sortRows(rows, columns, sort) {
  const column = columns.find(({ id }) => id === idOfSort(sort));
  if (!column?.key) return rows;
  const sign = sort.startsWith("-") ? -1 : 1;
  const keys = rows.map(column.key);
  return [...rows.keys()]
    .sort((a, b) => sign * (keys[a] < keys[b] ? -1 : keys[a] > keys[b] ? 1 : 0))
    .map((index) => rows[index]);
}

function cellOf(tag, { width, className = "number" }) {
  const cell = element(tag, className);
  cell.role = tag === "th" ? "columnheader" : "gridcell";
  if (width) cell.style.setProperty("--width", width);
  return cell;
}
