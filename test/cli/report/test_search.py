"""The search finds a name however the profile uses it, and says what the commands say."""

import hashlib
import json

from page import SHOP, PageTest, sprof, write

CONTEXTS = "[main:1 @ f]:50:0\n 1: 50\n[main:2 @ g:3 @ f]:30:0\n 1: 6\n[f]:20:0\n 1: 6\n"
HELPER = "_ZN3lib4maskEj"


def guid(name):
    return str(int.from_bytes(hashlib.md5(name.encode()).digest()[:8], "little"))


def many(count):
    """Functions of which the coldest 500 inline a helper, and one of them twice over."""
    text = ""
    for i in range(1, count + 1):
        text += f"function_{i}:{1000 + i * i}:0\n 1: {i}\n"
        text += f" 2: {HELPER}:{i}\n  1: {i}\n" if i <= 500 else ""
        text += f"  2: {HELPER}:3\n   1: 3\n" if i == 9 else ""
    return write("many.prof", text)


class Search(PageTest):
    def test_functions_inlinees_and_targets(self):
        self.report(write("a.prof", SHOP))
        for text in ["cart ADD", "_ZN4shop", '"shop::Cart::add(int)"', guid("_ZN4shop4Cart3addEi")]:
            self.search(text)
            self.assertEqual(self.rows("functions", "Name"), ["shop::Cart::add(int)"])
        for text in ["shop::tax", "_RNvCs1a"]:
            self.search(text)
            self.assertEqual(self.texts("#flame .match"), ["shop::tax"])
            self.assertEqual(self.rows("functions", "Place"), ["shop::tax ← Cart::add:3"])
        self.assertEqual(
            self.text("#matches"), "Inlined: 1 copy in 1 function, with 300 samples, 30.000%."
        )
        self.search("steady")
        self.assertEqual(
            self.texts("#matches span"),
            ["Own: 300 samples, 30.000%.", "Called: 7 times from 1 site."],
        )
        self.click("#lists button", "Places")
        self.assertEqual(self.rows("functions", "Use"), ["own", "called"])
        self.search("g")
        self.click("#lists button", "Names")
        self.assertEqual(
            self.rows("functions", "Name", "Own", "Calls"),
            [["gone", "100", "0"], ["grow", "0", "150"]],
        )
        self.click("#functions td.name", "grow")
        self.assertEqual(self.rows("functions", "Place"), ["grow ← Cart::add:2"])
        self.search("nothing")
        self.assertEqual(self.text("#matches"), "No name with samples matches.")

    def test_callers_in_a_context(self):
        self.report(write("a.prof", CONTEXTS))
        self.search("main")
        self.assertEqual(self.text("#matches"), "Caller: of 2 contexts, with 80 samples, 80.000%.")
        self.assertEqual(self.rows("functions", "Name"), ["f ← main:1", "f ← g:3 ← main:2"])

    def test_names_in_an_md5_profile(self):
        # MD5 pads differently on either side of 55 and 64 bytes.
        names = ["é" * 28, "y" * 55, "z" * 64]
        text = SHOP + "".join(f"{name}:5:0\n 1: 5\n" for name in names)
        sprof("convert", write("a.prof", text), "--extbinary", "--use-md5", "-o", "a")
        self.report("a")
        self.search("_RNvCs1a_4shop3tax")
        self.assertEqual(self.texts("#flame .match"), [guid("_RNvCs1a_4shop3tax")])
        self.search("shop::tax")
        self.assertIn("whole of its mangled form", self.text("#matches"))
        for name in names:
            self.browser.open(self.path, f"#search={name}")
            self.assertEqual(self.rows("functions", "Name"), [guid(name)])

    def expect_totals_of_show(self, path):
        shown = json.loads(sprof("show", path, "--inlined", f"--function={HELPER}", "--json"))
        self.assertIn(
            f"{shown['count']} copies in {shown['hosts']} functions, "
            f"with {shown['samples']:,} samples",
            self.text("#matches"),
        )

    def test_matches_too_narrow_to_draw(self):
        self.report(many(2000))
        self.search("lib::mask")
        self.expect_totals_of_show("many.prof")
        self.assertEqual(self.rows("functions", "Place")[0], "lib::mask ← function_500:2")
        # The marks lead from grey box to grey box, down to a copy.
        for _ in range(8):
            if not self.texts("#flame .match"):
                self.click("#flame .holds")
        self.assertNotEqual(self.texts("#flame .match"), [])

    def test_matches_that_max_size_folds(self):
        self.report(many(20000), "--max-size=300000")
        listed = int(self.text("#lists .muted").replace(",", ""))
        self.assertIn(f": {20000 - listed:,} cold functions", self.text("#folded"))
        self.assertEqual(self.rows("functions", "Name")[0], "function_20000")
        self.press("/", "Down", "End", "Up", "Right", "Enter")
        self.assertEqual(self.zoom(), "line 1")
        self.press("Escape")
        self.search(f"function_{20000 - listed}")
        self.assertIn(f"Own: {1000 + (20000 - listed) ** 2:,} samples", self.text("#matches"))
        self.assertIn("folded", self.text("#flame .holds"))
        self.search('"function_1"')
        self.assertIn("did not fit --max-size", self.text("#matches"))

    def test_helper_whose_every_copy_is_folded(self):
        text = "".join(
            f"function_{i}:{9000 + i}:0\n 1: 900\n 2: {HELPER}:{4 + (i == 4990)}\n  1: 1\n"
            for i in range(5000)
        )
        self.report(write("a.prof", text), "--max-size=300000")
        self.search("mask")
        self.assertIn("5,000 copies in 5,000 functions, with 20,001 samples", self.text("#matches"))
        self.assertEqual(
            self.rows("functions", "Samples", "Place"),
            [["20,001", "lib::mask in 5,000 folded places, the hottest in function_4990"]],
        )
        self.click("#functions td.name")
        self.assertEqual(self.zoom(), "function_4990")
        self.assertEqual(len(self.texts("#flame .holds")), 1)
