"""The annotated source of --binary."""

import pathlib
import subprocess

from page import PageTest, sprof, write

INPUTS = pathlib.Path(__file__).parents[3] / "Inputs/annotate"
PROFILE = str(INPUTS / "shop.prof")


def build(*files, output):
    flags = ["-O1", "-g", "-fdebug-info-for-profiling", f"-fdebug-prefix-map={INPUTS}=/build"]
    subprocess.run(["clang++-22", *flags, *files, "-o", output], check=True)


class Source(PageTest):
    @classmethod
    def setUpClass(cls):
        build(INPUTS / "shop.cc", output="shop")

    def test_source_leads_to_lines_inlinees_and_callees(self):
        self.report(PROFILE, "--binary=shop", f"--source-root={INPUTS}")
        self.click("#functions td.name", "total")
        rows = self.rows("records", "Count", "Line", "Source")
        self.assertEqual(
            rows[3:7],
            [
                ["300", "12", "  for (int i = 0; i < count; i++) {"],
                ["", "13", "    sum += tax(i + sink);"],
                ["", "", "    → 900 in inlined tax(int)"],
                ["100", "14", "    if (sum < 0) // <b>never</b>"],
            ],
        )
        self.click("#records td.name", "never")
        self.assertEqual(self.zoom(), "line 4")
        self.assertIn("never", self.selected("records"))
        self.click("#records td.name", "in inlined")
        self.assertEqual(self.rows("records", "Here", "Count", "Line")[2], ["500", "520", "4"])
        self.click("#functions td.name", "total")
        self.click("#records td.name", "100 calls to")
        self.assertEqual(self.text("#detail-title"), "log_sale(int)")

    def test_hottest_line_is_marked_in_its_inlinee(self):
        self.report(PROFILE, "--binary=shop", f"--source-root={INPUTS}")
        self.click("#functions .link", "500")
        self.assertEqual(self.selected("records"), "  int due = price / 5;")

    def test_missing_source_is_said(self):
        self.report(PROFILE, "--binary=shop")
        self.click("#functions td.name", "log_sale")
        self.assertEqual(
            self.rows("records", "Count", "Line", "Source"),
            [["", "", "/build/shop.cc (missing)"], ["100", "6", ""], ["100", "7", ""]],
        )

    def test_sources_stay_within_the_size(self):
        names = [f"f{i}" for i in range(300)]
        body = '(int n) {\n  return n; // </script> "%s"\n}\n' % ("<" * 99)
        code = "".join(f'extern "C" int {name}{body}' for name in names)
        build(write("many.cc", code + "int main() {}\n"), output="many")
        write("many.prof", "".join(f"{f}:{i + 1}:1\n 1: {i + 1}\n" for i, f in enumerate(names)))
        arguments = ["many.prof", "--binary=many", "--max-size=150000"]
        self.assertLessEqual(len(sprof("report", *arguments).encode()), 150000)
        self.report(*arguments)
        self.assertRegex(self.text("#sourceless"), r"the source of \d+ functions")
        self.click("#functions td.name", "f299")
        self.assertIn("</script>", self.text("#records"))
