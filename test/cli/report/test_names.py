"""Names: their short forms, twins, and names that look like markup."""

from page import PageTest, write

SHORT_NAMES = {
    "std::vector<int, std::allocator<int> > a::B<c::D>::run<int>(e::F const&) const": "B::run",
    "bool a::B::operator<(a::B const&) const": "B::operator<",
    "bool a::operator< <int>(a::B<int> const&, int)": "a::operator<",
    "std::ostream& a::operator<< <char>(std::ostream&, a::B<char> const&)": "a::operator<<",
    "bool a::operator><int>(int, int)": "a::operator>",
    "a::B& a::B::operator>>=<int>(int)": "B::operator>>=",
    "auto a::operator<=><int>(int, int)": "a::operator<=>",
    "int const& a::B::operator()<int>(int) const &": "B::operator()",
    "a::B<int>::operator->[abi:v1]() const": "B::operator->",
    "void* a::B::operator new[]<int>(unsigned long)": "B::operator new[]",
    "a::B<int>::operator unsigned int() const": "B::operator unsigned int",
    "a::B::operator c::D<int> const&<int>() const": "B::operator c::D<int> const&<int>",
    'long a::operator"" _km<(char)49>()': 'a::operator"" _km',
    "a::operator_table(int)": "a::operator_table",
    "std::enable_if<(1)<(2), int>::type a::f<1>(int)": "a::f",
    "std::enable_if<((1)>(2)), int>::type a::f<1>(int)": "a::f",
    "decltype (({parm#1}.size)()) a::f<b::C>(b::C)": "a::f",
    "void (*a::f<int>(int))(char)": "a::f",
    "void a::f<&(b::operator<(int))>()": "a::f",
    "(anonymous namespace)::f(int) [clone .part.1]": "f",
    "a::f(int) const::{lambda(int)#1}::operator()(int) const": "a::f::{lambda#1}::operator()",
    "<alloc::vec::Vec<T> as core::ops::Drop>::drop": "Vec::drop",
    "<&mut a::W as core::fmt::Write>::write_str": "W::write_str",
    "a::b::<fn(u8) -> u8>::{closure#0}": "a::b::{closure#0}",
    "main.(*Server).run": "main.(*Server).run",
}

MARKUP = [
    "</script><img/src=x/onerror=onerror(1)>",
    "<!--<script>",
    '&amp;"\\@DATA@',
    "a&search=b#c%41+",
    "__proto__",
]


def profile_of(names):
    return "".join(f"{name}:{100 - i}:0\n 1: 9\n" for i, name in enumerate(names))


class Names(PageTest):
    def test_short_names(self):
        self.report(write("a.prof", profile_of(["f"])))
        # Only a script of the page sees its functions in both browsers.
        script = """const probe = document.createElement("script");
          probe.textContent = `document.title = JSON.stringify(
            ${JSON.stringify(arguments[0])}.map((name) => shortName(name, 2)))`;
          document.body.append(probe);
          return JSON.parse(document.title)"""
        short = self.js(script, list(SHORT_NAMES))
        self.assertEqual(dict(zip(SHORT_NAMES, short, strict=True)), SHORT_NAMES)

    def test_box_of_a_templated_operator(self):
        symbol = "_ZN3artlsINS_6mirror5ClassEEERSoS3_RKNS_6ObjPtrIT_EE"
        self.report(write("a.prof", f"f:85:0\n 1: 9\n{symbol}:15:0\n 1: 9\n"))
        self.assertIn("art::operator<<", self.texts("#flame div"))

    def test_twins_are_told_apart(self):
        twins = ["_ZN1AD0Ev", "_ZN1AD1Ev", "_ZN1AD2Ev", "_ZN1AC2Ev", "_ZL1fv", "_Z1fv"]
        twins += ["_ZL1gv.__uniq.1234567890", "_ZL1gv.__uniq.9876543210"]
        self.report(write("a.prof", profile_of(twins)))
        self.assertEqual(
            self.texts("#functions .tag"),
            ["deleting", "complete object", "base object", "#1", "#2"]
            + [".__uniq.123456…", ".__uniq.987654…"],
        )
        self.assertIn("A::~A() [deleting]", self.texts("#flame div"))

    def test_contexts_are_told_apart(self):
        contexts = ["[_Z1fi:1 @ g]", "[_Z1fc:1 @ g]", "[_Z1fc:2 @ _Z1hi]", "[_Z1fc:2 @ _Z1hc]"]
        self.report(write("a.prof", profile_of(contexts)))
        self.assertEqual(
            self.rows("functions", "Name"),
            [
                "g ← f:1 (from f(int):1)",
                "g ← f:1 (from f(char):1)",
                "h(int) ← f:2",
                "h(char) ← f:2",
            ],
        )

    def test_markup_stays_text(self):
        self.report(write("<b>.prof", profile_of([*MARKUP, "bad\udcff\u2028"])))
        self.assertEqual(self.text("h1"), "<b>.prof")
        self.assertEqual(self.rows("functions", "Name"), [*MARKUP, "bad\ufffd\u2028"])
        for name in MARKUP[::3]:
            self.search(name)
            self.press("Enter", "Enter")
            self.browser.command("Refresh")
            self.assertEqual([self.zoom(), self.text("#detail-title")], [name, name])
        self.assertEqual(self.texts("img, h1 b"), [])
