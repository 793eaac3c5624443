"""What the page shows of one profile, and how its parts lead to each other."""

from page import SHOP, PageTest, sprof, write

ADD = "shop::Cart::add(int)"


class Reading(PageTest):
    def test_totals_and_sorting(self):
        sprof("convert", write("a.prof", SHOP), "--extbinary", "--gen-partial-profile", "-o", "a")
        self.report("a")
        self.assertEqual(self.texts("#flags li"), ["extbinary", "partial"])
        self.assertEqual(self.texts("#totals dd"), ["1,000", "3", "6", "300", "40", "40"])
        self.assertEqual(self.texts("#curve text.hot"), ["hot ≥ 40 (99%)"])
        self.assertIn("NameTable", self.texts("#sections td"))
        self.assertEqual(self.texts(".notice:not([hidden])"), [])
        self.assertEqual(self.rows("functions", "Name"), [ADD, "steady", "gone"])
        self.click("#functions th button", "Head")
        self.assertEqual(self.rows("functions", "Head"), ["70", "10", "1"])
        self.click("#functions th button", "Head")
        self.assertEqual(self.rows("functions", "Head"), ["1", "10", "70"])

    def test_flame_graph_zooms(self):
        self.report(write("a.prof", SHOP))
        self.assertEqual(self.widths("Cart", "tax", "grow", "gone"), [60, 30, 15, 10])
        self.click("#flame div", "Cart")
        self.assertEqual(self.widths("Cart", "tax", "grow"), [100, 50, 25])
        self.click("#flame div", "line 2")
        self.assertEqual(self.widths("grow", "fail"), [75, 25])
        self.point("#flame div", "grow")
        self.assertEqual(self.texts("#tooltip div"), ["grow", "Called at line 2", "Count 150"])
        self.click("#reset")
        self.assertEqual(self.widths("gone"), [10])

    def test_records_are_apart_by_kind_and_sort(self):
        self.report(write("a.prof", SHOP))
        self.click("#functions td.name", "Cart")
        self.assertEqual(
            self.rows("records", "Line", "Count", "Inlined from"),
            [["3", "260", "shop::tax:-1"], ["2", "200", ""], ["1", "100", ""]]
            + [["3", "40", "shop::tax:1"]],
        )
        self.click("#records th button", "Line")
        self.assertEqual(self.rows("records", "Count"), ["100", "200", "260", "40"])
        self.click("#kinds button", "Inlinees")
        self.assertEqual(self.rows("records", "Total", "Name"), [["300", "shop::tax"]])

    def test_hottest_line_and_calls_lead_somewhere(self):
        self.report(write("a.prof", SHOP))
        self.click("#functions .link", "260")
        self.assertEqual([self.zoom(), self.text("#detail-title")], ["line -1", "shop::tax"])
        self.assertEqual(self.texts("#records [aria-selected=true] .number"), ["-1", "260"])
        self.assertEqual(self.selected("functions"), ADD)

        self.click("#functions td.name", "Cart")
        self.click("#kinds button", "Call targets")
        self.assertEqual(self.rows("records", "Name"), ["grow", "fail", "steady ← shop::tax:-1"])
        self.click("#records td.name", "steady")
        self.assertEqual([self.zoom(), self.selected("functions")], ["steady", "steady"])
        self.assertEqual(self.rows("records", "Count"), ["300"])
        # One that has no record leads to its callers.
        self.click("#functions td.name", "Cart")
        self.click("#flame div", "grow")
        self.assertEqual(self.rows("functions", "Place"), ["grow ← Cart::add:2"])

    def test_lists_follow_the_zoom(self):
        lines = "".join(f" {line}: {1000 - line}\n" for line in range(200))
        small = "".join(f"small_{i}:{2000 - i}:0\n 1: 1\n" for i in range(1000))
        self.report(write("a.prof", f"one:900000:0\n{lines}two:800000:0\n{lines}{small}"))
        self.click("#flame div", "one")
        self.js("find('#records', '').scrollTop = 2000")
        self.browser.settle()
        self.assertNotIn("1,000", self.rows("records", "Count"))
        self.click("#functions td.name", "two")
        self.assertEqual(self.js("return find('#records', '').scrollTop"), 0)
        self.assertEqual(self.rows("records", "Count")[0], "1,000")

        self.browser.open(self.path, "#function=small_700")
        self.click("#functions [aria-selected=true] .name", "small_700")
        self.assertEqual(self.zoom(), "small_700")
        self.click("#up")
        self.assertEqual(self.selected("functions"), "")

    def test_context_tells_its_own_samples_from_its_box(self):
        text = "[main]:99:0\n 1: 9 f:4\n[main:1 @ f]:900:0\n 1: 50\n[g:2 @ f]:9001:0\n 1: 6\n"
        self.report(write("a.prof", text))
        self.assertEqual(
            self.rows("functions", "Own", "With callees", "Name"),
            [["9,001", "9,001", "f ← g:2"], ["900", "900", "f ← main:1"], ["99", "999", "main"]],
        )
        self.point("#flame div", "main")
        why = ["Own: 99 samples, 0.990%", "With the contexts that it calls: 999 samples, 9.990%"]
        self.assertEqual(self.texts("#tooltip div"), ["main", *why])
        self.click("#flame div", "main")
        self.assertEqual(self.texts("#detail-facts span"), [f"{line}." for line in why])
        self.click("#kinds button", "Call targets")
        self.click("#records td.name", "f")
        self.assertEqual(self.selected("functions"), "f ← main:1")

    def test_counts_stay_exact(self):
        self.report(write("a.prof", "f:18446744073709551000:0\n 1: 6\ng:50:0\n 1: 50\n"))
        self.assertEqual(self.texts("#totals dd")[0], "18,446,744,073,709,551,050")
        self.search("f")
        self.assertIn("18,446,744,073,709,551,000 samples", self.text("#matches"))

    def test_empty_profile(self):
        sprof("convert", write("a.prof", SHOP), "--extbinary", "--function=nothing", "-o", "a")
        self.report("a")
        self.search("f")
        self.press("Enter", "Down", "Enter", "Tab", "Enter", "Down")
        self.assertEqual(self.rows("functions", "Name"), [])
        self.assertEqual(self.texts("#flame div"), ["All functions"])
