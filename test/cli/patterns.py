"""Holds sprof's patterns equal to llvm-profdata's, on known traps and on random ones.

usage: patterns.py COUNT
"""
import itertools
import random
import subprocess
import sys

TRAPS = r"""
    a| |a a||b (a|) () ()a (a{0}) a{0}b \w \<a a\> a{,2} a{ {a a{1 a{2,1} a{256} a{1}{2} a** a+?
    ^* $* *a (*a) a) (a \ [[:<:]]a a[[:>:]] a[[:>:]]$ a$[[:>:]] ^[[:<:]]a [[:<:]]^a a(^|$)
    (^|a*)b (^)?b []a] [^]a] [a-] [--a] [a--] [a-b-_] [[.-.]-a] [[=a=]] [[:alpha:]_] [[:word:]]
    [\a] [a [b-a] ^.$ ^..$ [^[:print:]] [[:punct:]] (a*)*b (a|b)*a(a|b){2}$ ^(a{1,2}b){2}$ ?a
    a\.b \0
""".split()
PIECES = r"""
    a a b b _ - . .* [ab] [^a] ^ $ ( ) | * + ? {2} {0,1} {1,} {0} { , } [ ] \ [[:<:]] [[:>:]]
    (a|b) (a|^) (b|$) (a*) (ab)
""".split()
NAMES = ["".join(name) for size in range(1, 5) for name in itertools.product("ab_-", repeat=size)]
NAMES += ["w", "<a", "a>", "a{,2}", "a{", "{a", "a]", "\\b", "é", "?a", "a.b", "abaab", "a0"]


def kept(tool, pattern):
    """The profile that is left, or None if the pattern is refused."""
    command = [tool, "merge", "--sample", "--text", "names.prof", f"--function={pattern}"]
    done = subprocess.run(command, capture_output=True, check=False)
    assert done.returncode in (0, 1), (tool, pattern, done.returncode)
    return None if done.returncode else done.stdout


def main():
    with open("names.prof", "w", encoding="utf-8") as profile:
        profile.writelines(f"{name}:{total}:0\n" for total, name in enumerate(NAMES, 1))
    chance = random.Random(1)
    count = int(sys.argv[1])
    drawn = ["".join(chance.choices(PIECES, k=chance.randint(2, 6))) for _ in range(count)]
    results = {pattern: kept("llvm-profdata-22", pattern) for pattern in TRAPS + drawn}
    assert len(set(results.values())) > len(results) / 10, "the patterns select too few sets"
    wrong = [pattern for pattern, result in results.items() if kept("sprof", pattern) != result]
    sys.exit(f"these differ from LLVM: {' '.join(wrong)}" if wrong else 0)


main()
