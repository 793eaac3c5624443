#!/usr/bin/env bash
# `check --strict` passes a text profile exactly if LLVM reads it as sampleprof does.
# shellcheck source=test/cli/lib.bash
source "$(dirname "$0")/lib.bash"
require llvm-profdata-22

llvm_agrees() {
  sprof convert --text "$1" -o ours 2>/dev/null || fail "sprof cannot read $(cat "$1")"
  llvm-profdata-22 merge --sample "$1" -o theirs 2>/dev/null &&
    sprof convert --text theirs 2>/dev/null | cmp -s - ours
}

alike() {
  printf '%b' "$1" >text
  llvm_agrees text || fail "LLVM differs on $1"
  expect_status 0 sprof check --strict text
}

# differs LINE CAUSE TEXT
differs() {
  printf '%b' "$3" >text
  ! llvm_agrees text || fail "LLVM agrees on $3"
  expect_status 0 sprof check text
  expect_status 1 sprof check --strict text
  expect_contains stderr "text:$1: LLVM"
  expect_contains stderr "$2"
}

alike '# note\n\nf:9:1\r\n 1: 5 g:2  h:3\r\n  # note\n  \n 2.1: g:4\n  1: 4'
alike 'ns::f(int, char):9:1\n 1: 5 a::g(int, int):2 h:3\n 2: b::h(int, int):4\n  1: 4\n'
alike '[f]:9:1\n 1: 5\n 1: 4\n !CFGChecksum:7 \n !Attributes: 1\n[g]:1:1\n !CFGChecksum: 8\n'
alike '[m:1.0 @ f]:9:1\n 1: 5\n[m]:1:1\n'
alike "f:9:1\n 1: 5$(printf ' g%d:1' {1..300})\n"

differs 1 'byte-order mark' '\xef\xbb\xbff:9:1\n'
differs 1 'ends in a blank' 'f:9:1 \n'
differs 2 'ends in a blank' 'f:9:1\n 1: 5\r'
differs 2 'tab' 'f:9:1\n\t1: 5\n'
differs 2 'no comment' 'f:9:1\n 1: 5 #note\n'
differs 1 'before its first function' ' # note\nf:9:1\n'
differs 2 'should be a space' 'f:9:1\n 1:55\n'
differs 1 'extra blank' 'f: 9:1\n'
differs 2 'extra blank' 'f:9:1\n 1 : 5\n'
differs 2 'extra blank' 'f:9:1\n 1:  g:5\n'
differs 1 'extra blank' '[m:1 @  f]:9:1\n'
differs 2 'only the last count' 'f:9:1\n 1: 10 g:3 h:1 g:7\n'
differs 3 'follows its function' 'f:9:1\n !CFGChecksum: 7\n 1: 5\n'
differs 3 'erase' '[f]:9:1\n !Attributes: 1\n !CFGChecksum: 7\n'
differs 7 'erase' '[f]:9:1\n !CFGChecksum: 7\n !Attributes: 1\n[g]:1:1\n !CFGChecksum: 8\n[f]:1:1\n !CFGChecksum: 7\n'
differs 1 'first colon' '[ns::a:1 @ f]:9:1\n'
differs 2 'first colon' 'f:9:1\n 1: vtables ns::a:5\n'
differs 2 'GUIDs' 'f:9:1\n 1: 15822663052811949562:5\n'
differs 1 'for a context' '[f:9:1\n'
differs 3 'only inlinees' 'f:9:1\n 1: g:5\n  !CFGChecksum: 7\n'
