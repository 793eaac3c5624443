"""The URL, the keyboard, small windows and contrast."""

from page import SHOP, PageTest, write

ADD = "shop::Cart::add(int)"

# The least contrast of any text with what is behind it, as WCAG defines it, and that text.
LEAST_CONTRAST = """
const luminance = (colour) => colour.match(/[\\d.]+/g).slice(0, 3).map((c) => c / 255)
  .map((c) => (c <= 0.04045 ? c / 12.92 : ((c + 0.055) / 1.055) ** 2.4))
  .reduce((sum, c, i) => sum + c * [0.2126, 0.7152, 0.0722][i], 0.05);
const contrastOf = (element) => {
  let behind = null;
  for (let above = element; above; above = above.parentElement) {
    const { opacity, backgroundColor } = getComputedStyle(above);
    if (opacity < 1) return 0;
    if (backgroundColor !== "rgba(0, 0, 0, 0)") behind ??= backgroundColor;
  }
  const [a, b] = [getComputedStyle(element).color, behind].map(luminance);
  return Math.max(a / b, b / a);
};
return [...document.querySelectorAll("body *")]
  .filter((e) => e.offsetWidth && [...e.childNodes].some((child) => child.data?.trim()))
  .map((e) => [contrastOf(e), e.textContent]).sort((a, b) => a[0] - b[0])[0];
"""

TURN_DARK = """for (const { media } of document.styleSheets[0].cssRules)
                 if (media?.mediaText.includes("dark")) media.mediaText = "all" """

IS_IN_VIEW = """const element = find(...arguments), box = element.getBoundingClientRect();
  return box.width > 0 && [box.left + 1, box.right - 1].every((x) =>
    element.contains(document.elementFromPoint(x, (box.top + box.bottom) / 2)))"""


class Url(PageTest):
    def state(self):
        return [self.zoom(), self.js("return find('#search', '').value")]

    def test_back_forward_reload_and_link(self):
        self.report(write("a.prof", SHOP))
        self.click("#flame div", "Cart")
        self.search("tax")
        self.click("#flame div", "line -1")
        link = self.js("return location.hash")
        self.browser.command("Refresh")
        self.assertEqual(self.state(), ["line -1", "tax"])
        for expected in [[ADD, "tax"], [ADD, ""], ["All functions", ""]]:
            self.browser.command("Back")
            self.assertEqual(self.state(), expected)
        self.browser.command("Forward")
        self.assertEqual(self.selected("functions"), ADD)

        # A link holds in a later report, or else says that it does not.
        self.report(write("a.prof", "first:9000:0\n 1: 9000\n" + SHOP))
        self.browser.open(self.path, link)
        self.assertEqual(self.state() + self.texts("#lost:not([hidden])"), ["line -1", "tax"])
        self.report(write("a.prof", SHOP.replace("65535", "7")))
        self.browser.open(self.path, link + "&sort=junk&list=junk&widths=junk&records=junk")
        self.assertEqual(self.zoom(), "shop::tax")
        self.assertIn("lacks the place", self.text("#lost:not([hidden])"))

    def test_everything_else_survives_a_reload(self):
        small = "".join(f"small_{i}:1:0\n 1: 1\n" for i in range(300))
        self.report(write("a.prof", SHOP + small), "--base", write("b.prof", SHOP))
        self.click("#statuses button", "appeared")
        self.click("#functions th button", "Name")
        self.click("#flame div", "300 more")
        parts = "#flame div, #functions td, [aria-pressed=true], [aria-sort]"
        before = self.texts(parts)
        self.browser.command("Refresh")
        self.assertEqual(self.texts(parts), before)
        self.assertEqual(self.zoom(), "300 more")


class Keyboard(PageTest):
    def test_lists_are_one_stop(self):
        self.report(write("a.prof", "".join(f"f{i}:{900 - i}:0\n 1: 9\n" for i in range(500))))
        self.press("/")
        stops = []
        for _ in range(8):
            self.press("Tab")
            stops.append(self.focus())
        headings = ["Share", "Samples", "Head", "Hottest line", "Name"]
        self.assertEqual(stops, ["Functions 500", "functions", *headings, "All functions"])
        self.press("/", "Down", "End", "Up", "Enter")
        self.assertEqual([self.zoom(), self.focus()], ["f498", "functions"])
        self.press("Home", "Right", "Enter")
        self.assertEqual([self.zoom(), self.selected("functions")], ["line 1", "f0"])

    def test_boxes_take_the_focus(self):
        self.report(write("a.prof", SHOP))
        self.js("find('#flame div', 'All').focus()")
        self.press("Down", "Right")
        self.assertEqual(self.focus(), "steady")
        self.assertIn("300 samples", self.text("#tooltip:not([hidden])"))
        self.press("Left", "Down", "Enter")
        self.assertEqual([self.zoom(), self.focus()], ["shop::tax", "shop::tax"])
        self.press("Backspace")
        self.assertEqual([self.zoom(), self.focus()], [ADD, ADD])
        self.press("Escape")
        self.assertEqual([self.zoom(), self.focus()], ["All functions", "All functions"])

    def test_focus_is_never_dropped(self):
        self.report(write("a.prof", SHOP))
        self.press("/", "Down", "Enter")
        self.js("find('#kinds button', 'Inlinees').focus()")
        self.press("Enter")
        self.assertEqual(self.focus(), "Inlinees 1")
        self.press("Tab", "Tab", "Enter")
        self.assertEqual([self.zoom(), self.focus()], ["shop::tax", "records"])
        self.assertEqual(self.rows("records", "Count"), ["260", "40"])
        self.press("Tab", "Enter")
        self.assertEqual(self.focus(), "Line")
        self.press("u", "u")
        self.assertEqual([self.zoom(), self.focus()], ["All functions", "All functions"])


class Sight(PageTest):
    def test_small_window_loses_nothing(self):
        large = SHOP.replace("0:", "000000:").replace("260", "26000000")
        for flags in [[], ["--base", write("b.prof", SHOP)]]:
            self.report(write("a.prof", large), *flags, size=(800, 600))
            self.browser.open(self.path, "#function=_ZN4shop4Cart3addEi")
            for place in [
                ["#functions th", "Head"],
                ["#functions th", "Hottest line"],
                ["#functions [aria-selected=true] .link", "26,000,000"],
                ["#functions [aria-selected=true] .path", "add"],
                ["#flame .zoom", ""],
                ["#records td", "26,000,000"],
            ]:
                self.assertTrue(self.js(IS_IN_VIEW, *place), place)

    def test_contrast(self):
        new = write("a.prof", SHOP.replace("gone", "_ZN1AD1Ev:9:0\n 1: 9\n_ZN1AD2Ev"))
        for flags in [[], ["--base", write("b.prof", SHOP.replace("600", "9000"))]]:
            self.report(new, *flags)
            for scheme in ["", TURN_DARK]:
                self.js(scheme)
                for view in ["", "function=_ZN4shop4Cart3addEi&in=2&search=a"]:
                    self.js("location.hash = arguments[0]", view)
                    self.point("#functions tbody tr:last-child")
                    contrast, text = self.js(LEAST_CONTRAST)
                    self.assertGreaterEqual(contrast, 4.5, text)
