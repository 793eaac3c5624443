"""The Python package, held against the command line. test/package/python.sh runs it."""

import copy
import gc
import pickle
import subprocess
import tempfile
import unittest
from concurrent.futures import ThreadPoolExecutor
from fractions import Fraction
from pathlib import Path

import sampleprof
from sampleprof import ErrorCode, Flags, Format, Function, Inlinee, Line, Target, Vtable

SEEDS = Path(__file__).parents[2] / "Inputs" / "seeds"
PLAIN, CONTEXT = SEEDS / "plain.prof", SEEDS / "context.prof"
MAIN_GUID = 15822663052811949562


def sprof(*arguments):
    return subprocess.run(["sprof", *map(str, arguments)], check=True, capture_output=True).stdout


class Case(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def saved(self, profile, *arguments, **options):
        profile.save(self.folder / "saved", *arguments, **options)
        return (self.folder / "saved").read_bytes()

    def converted(self, *arguments):
        sprof("convert", *arguments, "-o", self.folder / "converted")
        return self.folder / "converted"


class Reading(Case):
    def test_records(self):
        profile = sampleprof.open(PLAIN)
        self.assertEqual(list(profile), ["main", "g", "f", "parse.__uniq.1"])
        self.assertEqual(profile.totals(), {name: f.total for name, f in profile.items()})
        main = profile["main"]
        self.assertEqual((main.total, main.head), (184019, 1))
        self.assertEqual(main.lines[1], Line(4, 2, 534))
        self.assertEqual(set(main.lines[2].targets), {Target("g", 1471), Target("f", 631)})
        self.assertEqual([each.name for each in main.inlinees], ["emit", "parse.__uniq.1"])
        self.assertEqual(main.inlinees[0].inlinees, (Inlinee(2, 1, "f", 300, (Line(0, 0, 300),)),))
        vtables = sampleprof.open(SEEDS / "vtables.prof")["main"].vtables
        self.assertIn(Vtable(2, 0, "_ZTV1A", 400), vtables)

    def test_a_name_and_its_guid_are_one_key(self):
        md5 = sampleprof.open(self.converted(PLAIN, "--extbinary", "--use-md5"))
        self.assertEqual(next(iter(md5)), MAIN_GUID)
        for profile in md5, sampleprof.open(PLAIN):
            self.assertEqual(profile["main"], profile[MAIN_GUID])
            self.assertNotIn("absent", profile)
            self.assertNotIn(1.5, profile)
            self.assertRaises(KeyError, profile.__getitem__, "absent")

    def test_contexts(self):
        profile = sampleprof.open(CONTEXT)
        self.assertEqual(next(iter(profile)), "main:3 @ f:1.2 @ g")
        self.assertEqual(profile["[main:3.0 @ f]"].checksum, 72617220756)
        md5 = sampleprof.open(self.converted(CONTEXT, "--extbinary", "--use-md5"))
        self.assertEqual([md5[key].total for key in md5], [1467, 154, 120, 3])
        self.assertEqual(md5["main:3 @ f"].total, 120)

    def test_errors(self):
        path = self.folder / "bad.prof"
        with self.assertRaises(sampleprof.Error) as caught:
            sampleprof.open(path)
        self.assertEqual(caught.exception.code, ErrorCode.IO)
        path.write_text("main:1:1\n 1: 1\n 2: x\n")
        with self.assertRaises(sampleprof.Error) as caught:
            sampleprof.open(path)
        error = caught.exception
        self.assertEqual((error.code, error.path, error.line), (ErrorCode.MALFORMED, str(path), 3))
        self.assertRaises(ValueError, sampleprof.open, f"{PLAIN}\0.txt")


class Editing(Case):
    def test_setting_each_function_again_loses_nothing(self):
        sources = [[SEEDS / f"{name}.prof"] for name in ("plain", "probe", "context", "vtables")]
        sources += [[path, "--use-md5"] for path in (PLAIN, CONTEXT)]
        for source in [*sources, [PLAIN, "--gen-partial-profile"]]:
            with self.subTest(source):
                profile = sampleprof.open(self.converted(*source, "--extbinary"))
                before = profile.flags, self.saved(profile)
                for name in profile:
                    profile[name] = profile[name]
                self.assertEqual((profile.flags, self.saved(profile)), before)

    def test_set_and_delete(self):
        profile = sampleprof.open(PLAIN)
        original = copy.copy(profile)
        profile["f"] = profile["f"]._replace(total=99999)
        profile["new"] = Function(5, 1, (Line(1, 0, 5, (Target("f", 5),)),))
        del profile[MAIN_GUID], profile["g"], profile["parse.__uniq.1"]
        self.assertNotIn("main", profile)
        self.assertRaises(KeyError, profile.__delitem__, "main")
        expected = b"f:99999:610\n 1: 610\nnew:5:1\n 1: 5 f:5\n"
        self.assertEqual(self.saved(profile, Format.TEXT), expected)
        self.assertEqual(original, sampleprof.open(PLAIN))

    def test_the_symbol_list_outlives_an_edit(self):
        (self.folder / "list").write_text("cold\nmain\n")
        listed = self.converted(PLAIN, "--extbinary", f"--prof-sym-list={self.folder}/list")
        profile = sampleprof.open(listed)
        profile.clear()
        profile["new"] = Function(1)
        self.assertEqual((list(profile), profile.symbols), (["new"], ("cold", "main")))

    def test_a_bad_value_changes_nothing(self):
        profile = sampleprof.open(PLAIN)
        for kind, value in [
            (OverflowError, Function(-1)),
            (OverflowError, Function(2**64)),
            (OverflowError, Function(1, lines=(Line(2**32, 0, 1),))),
            (TypeError, Function(1.5)),
            (TypeError, Function(1, inlinees=(Function(1),))),
            (AttributeError, None),
        ]:
            self.assertRaises(kind, profile.__setitem__, "main", value)
        self.assertEqual(profile, sampleprof.open(PLAIN))

    def test_inlining_as_deep_as_the_limit(self):
        inlinees = ()
        for _ in range(999):
            inlinees = (Inlinee(1, 0, "f", 1, inlinees=inlinees),)
        profile = sampleprof.Profile()
        profile["main"] = Function(1, inlinees=inlinees)
        self.assertEqual(self.saved(profile, Format.TEXT).count(b"1: f:1\n"), 999)
        inlinees = (Inlinee(1, 0, "f", 1, inlinees=(Inlinee(1, 0, "f", 1, inlinees=inlinees),)),)
        with self.assertRaisesRegex(sampleprof.Error, "limit of 1000"):
            profile["main"] = Function(1, inlinees=inlinees)

    def test_each_format_is_the_command_s(self):
        profile = sampleprof.open(PLAIN)
        for flag, options in [
            ("--text", {"format": Format.TEXT}),
            ("--binary", {"format": Format.BINARY}),
            ("--use-md5", {"md5": True}),
            ("--compress-all-sections", {"compress": True}),
            ("--split-layout", {"split": True}),
            ("--index", {"index": True}),
        ]:
            flags = [flag] if "format" in options else ["--extbinary", flag]
            expected = self.converted(PLAIN, *flags).read_bytes()
            self.assertEqual(self.saved(profile, **options), expected, flag)

    def test_a_loss_is_a_warning(self):
        profile = sampleprof.open(self.converted(PLAIN, "--extbinary", "--gen-partial-profile"))
        self.assertIn(Flags.PARTIAL, profile.flags)
        with self.assertWarnsRegex(sampleprof.ProfileWarning, "partial") as caught:
            self.saved(profile, Format.TEXT)
        self.assertEqual(caught.filename, __file__)


class Operations(Case):
    def test_merge(self):
        merged = sampleprof.merge(sampleprof.open(PLAIN), PLAIN, weights=[3, 0.5])
        expected = sprof("merge", "--text", *(f"--weighted-input={w},{PLAIN}" for w in (3, 0.5)))
        self.assertEqual(self.saved(merged, Format.TEXT), expected)
        self.assertEqual(sampleprof.merge(PLAIN, weights=[Fraction(1, 3)])["g"].total, 6767)
        self.assertRaises(ValueError, sampleprof.merge, PLAIN, weights=[1, 2])
        self.assertRaises(sampleprof.Error, sampleprof.merge, PLAIN, CONTEXT)

    def test_slice(self):
        (self.folder / "names").write_text("g\n")
        sprof("slice", PLAIN, f"--symbols={self.folder}/names", "-o", self.folder / "slice")
        sliced = sampleprof.open(PLAIN).slice(["g"])
        self.assertIn("g", sliced)
        self.assertEqual(self.saved(sliced), (self.folder / "slice").read_bytes())

    def test_diff(self):
        old, new = sampleprof.open(PLAIN), sampleprof.open(PLAIN)
        self.assertEqual(sampleprof.diff(old, new), [])
        new["h"] = new.pop("f")
        changes = {c.name: (c.kind.name, c.inlined_samples) for c in sampleprof.diff(old, new)}
        self.assertEqual(changes, {"h": ("APPEARED", 0), "f": ("VANISHED", 300)})


class Lifetimes(Case):
    def test_what_a_profile_gave_outlives_it_and_its_file(self):
        path = self.converted(PLAIN, "--extbinary")
        keys, items = iter(sampleprof.open(path)), sampleprof.open(path).items()
        main, sliced = sampleprof.open(path)["main"], sampleprof.open(path).slice(["main"])
        path.write_bytes(b"")
        gc.collect()
        self.assertEqual(dict(items), dict(sampleprof.open(PLAIN)))
        self.assertEqual(next(keys), "main")
        self.assertEqual(pickle.loads(pickle.dumps(main)), sliced["main"])
        self.assertRaises(TypeError, pickle.dumps, sliced)

    def test_threads_read_one_profile(self):
        profile = sampleprof.open(PLAIN)
        with ThreadPoolExecutor(4) as pool:
            totals = set(pool.map(lambda _: profile["main"].total, range(400)))
        self.assertEqual(totals, {184019})
