// Uses a report as a reader would. report.sh appends this to the page, and reads the title.

const all = (selector) => [...document.querySelectorAll(selector)];
const texts = (selector) => all(selector).map((found) => found.textContent);
const find = (selector, text) => all(selector).find((found) => found.textContent.includes(text));
const box = (text) => find("#flame div", text);
const names = () => texts("#functions td.name");

function expect(actual, expected) {
  const [got, wanted] = [JSON.stringify(actual), JSON.stringify(expected)];
  if (got !== wanted) failures.push(`got ${got}, not ${wanted}`);
}

const widthOf = (text) => Math.round((100 * box(text).offsetWidth) / all("#flame")[0].clientWidth);

function hueOf(text) {
  const [red, , blue] = getComputedStyle(box(text)).backgroundColor.match(/\d+/g).map(Number);
  return red > blue ? "red" : "blue";
}

function type(query) {
  all("#search")[0].value = query;
  all("#search")[0].dispatchEvent(new Event("input"));
}

const cases = {
  plain() {
    expect(texts("#flags li"), ["extbinary", "partial"]);
    expect(texts("#totals dd"), ["1,000", "3", "5", "300", "100", "100"]);
    expect(texts("#curve text.hot"), ["hot ≥ 100 (99%)"]);
    expect(texts("#sections td").includes("NameTable"), true);
    expect(all("#folded")[0].hidden, true);

    expect(names(), ["shop::Cart::add(int)", "steady", "gone"]);
    find("th button", "Head").click();
    expect(names(), ["steady", "shop::Cart::add(int)", "gone"]);
    find("th button", "Head").click();
    expect(names(), ["gone", "shop::Cart::add(int)", "steady"]);
    for (const query of ["cart ADD", "_ZN4shop"]) {
      type(query);
      expect(names(), ["shop::Cart::add(int)"]);
    }
    type("tax");
    expect(texts("#flame .match"), ["shop::tax"]);
    type("");

    expect(["Cart", "tax", "grow", "gone"].map(widthOf), [60, 30, 15, 10]);
    find("#functions td", "Cart").click();
    expect(["Cart", "tax", "grow"].map(widthOf), [100, 50, 25]);
    expect(texts("#records tbody tr"), [
      "1100",
      "2200",
      "50→ fail",
      "150→ grow",
      "3300inlines shop::tax",
    ]);
    box("line 2").click();
    expect(["grow", "fail"].map(widthOf), [75, 25]);
    box("grow").dispatchEvent(new MouseEvent("mousemove", { bubbles: true }));
    expect(texts("#tooltip div"), ["grow", "called at line 2", "count 150"]);
    all("#reset")[0].click();
    expect(widthOf("steady"), 30);

    expect(
      [
        "std::vector<int, std::allocator<int> > a::B<c::D>::run<int>(e::F const&) const",
        "bool a::B::operator<(a::B const&) const",
        "(anonymous namespace)::f(int) [clone .part.1]",
        "<alloc::vec::Vec<T> as core::ops::Drop>::drop",
        "a::b::<u8>::{closure#0}",
      ].map((name) => shortName(name, 2)),
      ["B::run", "B::operator<", "f", "Vec::drop", "a::b::{closure#0}"],
    );
  },

  change() {
    expect(texts("#flags li"), ["text", "− partial"]);
    expect(names(), ["shop::Cart::add(int)", "steady", "gone", "fresh"]);
    expect(texts("#functions td:first-child"), ["+20.00", "−15.00", "−10.00", "+5.00"]);
    expect(["tax", "steady", "fresh"].map(hueOf), ["red", "blue", "red"]);
    expect(["gone", "Cart"].map(widthOf), [5, 70]);
    all("#side")[0].value = "now";
    all("#side")[0].dispatchEvent(new Event("change"));
    expect([box("gone"), widthOf("steady")], [undefined, 15]);
    find("#functions td", "gone").click();
    expect([widthOf("gone"), all("#side")[0].value], [100, "both"]);
  },

  contexts() {
    expect(texts("#totals dd")[0], "18,446,744,073,709,551,050");
    expect(
      names().map((name) => name.replace(/\d{10,}/g, "G")),
      ["G ← G:3 ← G:2", "G ← G:1"],
    );
    expect(all("#flame div").length, 5);
  },

  markup() {
    expect(texts("h1"), ["<b>.prof"]);
    expect(names().sort(), [
      '&amp;"\\@DATA@',
      "<!" + "--<script>",
      "<" + "/script><img/src=x/onerror=failures.push(1)>",
      "__proto__",
      "bad\ufffd\u2028",
    ]);
    for (const row of all("#functions tbody tr")) row.click();
    expect(all("img, b"), []);
  },

  folded() {
    const number = (text) => Number(text.match(/\d[\d,]*/)[0].replaceAll(",", ""));
    expect(all("#folded")[0].hidden, false);
    expect(number(texts("#folded")[0]) + number(texts("#matches")[0]), 20000);
    expect(names()[0], "function_20000");
    all("#table-scroll")[0].scrollTop = 1e6;
    all("#table-scroll")[0].dispatchEvent(new Event("scroll"));
    expect(names().length, 400);
    box(" more").click();
    all("#flame div").at(-1).click();
    all("#flame div").at(-1).click();
    expect(/function_\d+/.test(texts("#flame div")), true);
  },

  empty() {
    expect([names(), texts("#flame div")], [[], ["All functions"]]);
  },
};

function runCase(name) {
  try {
    cases[name]();
  } catch (error) {
    failures.push(error.stack.replaceAll("\n", " "));
  }
  document.title = failures.join("; ") || "passed";
}
