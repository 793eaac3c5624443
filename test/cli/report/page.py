"""A report open in the browser that $BROWSER names, and what the tests do with it."""

import atexit
import contextlib
import functools
import os
import pathlib
import subprocess
import unittest

from browser import browser

SHOP = """\
_ZN4shop4Cart3addEi:600:10
 1: 100
 2: 200 grow:150 fail:50
 3: _RNvCs1a_4shop3tax:300
  1: 40
  65535: 260 steady:7
steady:300:70
 1: 300
gone:100:1
 1: 100
"""

FIND = """
const find = (selector, text) => {
  const found = [...document.querySelectorAll(selector)].find((e) => e.textContent.includes(text));
  if (!found) throw new Error(`no ${selector} has "${text}"`);
  return found;
};
"""


def sprof(*arguments, status=0):
    done = subprocess.run(["sprof", *arguments], stdout=subprocess.PIPE, text=True)
    assert done.returncode == status, arguments
    return done.stdout


def write(path, text):
    pathlib.Path(path).write_text(text, errors="surrogateescape")
    return path


@functools.cache
def shared_browser():
    cleanup = contextlib.ExitStack()
    atexit.register(cleanup.close)
    return cleanup.enter_context(browser(os.environ["BROWSER"]))


class PageTest(unittest.TestCase):
    maxDiff = None

    def setUp(self):
        self.browser = shared_browser()
        self.press = self.browser.press

    def tearDown(self):
        self.assertEqual(self.js("return document.documentElement.dataset.failure"), None)

    def report(self, *arguments, size=(1300, 800)):
        """Opens the report of these arguments, with a watch on its script's errors."""
        watch = "<script>onerror = (e) => { document.documentElement.dataset.failure = e }</script>"
        self.path = f"{self.id()}.html"
        write(self.path, sprof("report", *arguments).replace("<head>", "<head>" + watch, 1))
        self.browser.open(self.path)
        self.browser.resize(*size)

    def js(self, script, *arguments):
        return self.browser.run(FIND + script, *arguments)

    def texts(self, selector):
        script = "return [...document.querySelectorAll(arguments[0])].map((e) => e.textContent)"
        return self.js(script, selector)

    def text(self, selector):
        return " ".join(self.texts(selector))

    def rows(self, table, *titles):
        """The rows of a list, in the columns of these titles. One title gives a flat list."""
        script = """return [...document.getElementById(arguments[0]).rows]
                      .map((row) => [...row.cells].map((cell) => cell.textContent))"""
        header, *rows = self.js(script, table)
        picked = [[row[header.index(title)] for title in titles] for row in rows]
        return picked if len(titles) > 1 else [cell for (cell,) in picked]

    def point(self, selector, text="", click=False):
        """Moves the real pointer to an element, so it must be in the window and uncovered."""
        script = """const { left, top, width, height } = find(...arguments).getBoundingClientRect();
                    return [left + Math.min(width / 2, 30), top + height / 2]"""
        self.browser.point(*self.js(script, selector, text), click)

    def click(self, selector, text=""):
        self.point(selector, text, click=True)

    def search(self, text):
        self.js("document.activeElement.blur()")
        self.press("/", text or "Escape")

    def zoom(self):
        return self.text("#flame .zoom")

    def selected(self, table):
        return self.text(f"#{table} [aria-selected=true] .name")

    def widths(self, *labels):
        """Of boxes, in percent."""
        script = """return arguments[0].map((label) => find("#flame div", label))
          .map((box) => Math.round(100 * box.offsetWidth / box.parentNode.clientWidth))"""
        return self.js(script, labels)

    def focus(self):
        return self.js("return document.activeElement.id || document.activeElement.textContent")
