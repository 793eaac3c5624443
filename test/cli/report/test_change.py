"""A report against a base, which must say what sprof diff says."""

import json
import re

from page import PageTest, sprof, write

OLD = {"grows": 1000, "shrinks": 2000, "twin": 400, "inside": 400, "gone": 100, "helper": 50}
NEW = {"grows": 4000, "shrinks": 1000, "twin": 400, "inside": 400, "fresh": 200}


def profile_of(totals, inside):
    return "".join(
        f"{name}:{total}:0\n 1: {total}\n" + (inside if name == "inside" else "")
        for name, total in totals.items()
    )


class Change(PageTest):
    def compare(self, *flags):
        write("old.prof", profile_of(OLD, ""))
        write("new.prof", profile_of(NEW, " 2: helper:30\n  1: 30\n"))
        self.report("new.prof", "--base=old.prof", *flags)

    def expect_tally_of_diff(self):
        tally = re.search(r"^\d+ appeared.*", sprof("diff", "old.prof", "new.prof", status=1), re.M)
        words = [" ".join(part.split(" ", 1)[::-1]) for part in tally[0].split(", ")]
        self.assertEqual([t.replace(",", "") for t in self.texts("#statuses button")[1:]], words)

    def test_agrees_with_diff(self):
        self.compare()
        self.expect_tally_of_diff()
        diff = json.loads(sprof("diff", "old.prof", "new.prof", "--json", status=1))
        expected = [
            [
                change["name"],
                "now inlined" if change.get("inlined_samples") else change["status"],
                f"{100 * change['change']:+.3f}".replace("-", "−"),
            ]
            for change in diff["functions"]
        ]
        rows = self.rows("functions", "Name", "Status", "Change")
        self.assertEqual([row for row in rows if row[0] != "twin"], expected)
        self.assertIn(["inside", "cooled", "−3.460"], rows)
        self.assertIn(["twin", "identical", "−3.460"], rows)

    def test_tally_includes_what_is_folded(self):
        write("old.prof", profile_of({f"f{i}": i for i in range(1, 9000)}, ""))
        write("new.prof", profile_of({f"f{i}": i + i % 3 for i in range(50, 9100)}, ""))
        self.report("new.prof", "--base=old.prof", "--max-size=200000")
        self.expect_tally_of_diff()
        self.click("#statuses button", "vanished")
        self.assertIn("--max-size", self.js("return find('#functions tbody', '').dataset.empty"))

    def test_ranks_by_growth_and_filters(self):
        self.compare()
        self.click("#functions th button", "Change")
        names = self.rows("functions", "Name")
        self.assertEqual(names[:2] + names[-1:], ["grows", "fresh", "shrinks"])
        self.click("#functions th button", "Factor")
        self.assertEqual(self.rows("functions", "Factor", "Name")[0], ["×2.63", "grows"])
        self.click("#statuses button", "now inlined")
        self.assertEqual(self.rows("functions", "Name"), ["helper"])
        self.click("#functions .link", "now inlined")
        self.assertEqual(self.rows("functions", "Place"), ["helper ← inside:2", "helper"])

    def test_one_function_has_one_share_a_side(self):
        self.compare()
        self.search("grows")
        self.click("#functions td.name")
        self.point("#flame .zoom")
        shown = self.text("main span, main td, #tooltip div")
        self.assertEqual(set(re.findall(r"[\d.]+%", shown)), {"25.316%", "66.667%"})

    def test_small_changes_are_not_zero(self):
        write("old.prof", profile_of({"big": 10**9, "small": 1000, "least": 1}, ""))
        write("new.prof", profile_of({"big": 10**9, "small": 1200, "least": 2}, ""))
        self.report("new.prof", "--base=old.prof")
        self.assertEqual(self.rows("functions", "Change"), ["−0.00002", "+0.00002", "+1e-7"])

    def test_colours_and_widths(self):
        self.compare()
        script = """return arguments[0].map((label) => {
          const colour = getComputedStyle(find("#flame div", label)).backgroundColor;
          const [red, , blue] = colour.match(/\\d+/g).map(Number);
          return red > blue ? "red" : "blue" })"""
        self.assertEqual(self.js(script, ["grows", "shrinks"]), ["red", "blue"])
        self.assertEqual(self.widths("grows"), [46])
        self.js(
            "find('#side', '').value = 'now'; find('#side', '').dispatchEvent(new Event('change'))"
        )
        self.assertEqual(self.widths("grows"), [67])
        self.click("#functions td.name", "gone")
        self.assertEqual([self.zoom(), self.js("return find('#side', '').value")], ["gone", "both"])

    def test_contexts_against_none(self):
        write("old.prof", "[main:1 @ f]:50:0\n 1: 50\n[g:1 @ f]:30:0\n 1: 30\n")
        self.report(write("new.prof", "f:80:0\n 1: 80\nh:20:0\n 1: 20\n"), "--base=old.prof")
        self.assertIn("flattened", self.text(".notice:not([hidden])"))
        self.assertIn("− context", self.texts("#flags li"))
        self.expect_tally_of_diff()
