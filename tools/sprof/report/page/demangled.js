// Taking a demangled C++ or Rust name apart: into its path, and what is aside from that, such as
// the return type, arguments in brackets and qualifiers.

const OPERATOR =
  /operator(?: (?:new|delete)(?:\[\]|\b)| co_await|\(\)|\[\]|"" ?\w+|<=>|->\*?|<<=?|>>=?|&&|\|\||\+\+|--|[-+*/%^&|~!=<>]=?|,)/;
const WORD = /[^\s<>()[\]{}:,&*]+/;
const NAME_TOKEN = new RegExp(`${OPERATOR.source}|::|->| as |${WORD.source}|[^]`, "g");
// What else may come before the path, as in "virtual thunk to" and "<&T as Debug>::fmt".
const NOT_A_RETURN_TYPE = /^(?:<|\(anonymous namespace\)::[^ ]*\(|[\w -]+ (?:to|for) )/;
const QUALIFIERS = new Set(["const", "volatile", "restrict", "noexcept"]);
const CLOSERS = new Map(["<>", "()", "[]", "{}"].map((pair) => [...pair]));

// The index past the bracket that closes the one at `start`. In an expression '<' and '>' compare,
// so other brackets are matched without regard to them.
function skipGroup(tokens, start, closer = CLOSERS.get(tokens[start])) {
  const awaited = [closer];
  let at = start + 1;
  for (; at < tokens.length && awaited.length; at++) {
    const token = tokens[at];
    if (token === awaited.at(-1)) awaited.pop();
    else if (token !== "<" ? CLOSERS.has(token) : awaited.at(-1) === ">" && opensList(tokens, at))
      awaited.push(CLOSERS.get(token));
  }
  return at;
}

// Whether a '<' opens arguments, unlike those of "(a)<(b)", "a<=b" and "a<<(1)".
function opensList(tokens, at) {
  if (tokens[at - 1] === ")" || tokens[at + 1]?.startsWith("=")) return false;
  return !(tokens[at - 1] === "<" && tokens[at - 2] === ")");
}

// Cuts a name into pieces: those of its path have a `part`, the short form of their text.
function namePieces(name) {
  const tokens = name.match(NAME_TOKEN) ?? [];
  const pieces = [];
  let path = [];
  let joined = false;
  for (let at = 0, end; at < tokens.length; at = end) {
    const token = tokens[at];
    let isPart = false;
    end = at + 1;
    if (token === " as ") end = skipGroup(tokens, at, ">");
    else if (token === "<" && tokens.slice(0, at).every((before) => before === "<")) joined = false;
    // A function that returns a pointer to a function is named inside its return type.
    else if (token === "(" && /^[*&]$/.test(tokens[end]) && tokens[at - 1] === " ") joined = false;
    else if (CLOSERS.has(token)) [end, isPart] = [skipGroup(tokens, at), token === "{"];
    else if (token === "::") joined = true;
    else if (token === "operator" && tokens[end] === " ")
      [end, isPart] = [skipConversion(tokens, at), true];
    else isPart = WORD.test(token) && token !== "->" && !QUALIFIERS.has(token);

    const piece = { text: tokens.slice(at, end).join(""), joins: token === "::" };
    pieces.push(piece);
    if (!isPart) continue;
    // What came before, with no "::" since, was the return type.
    if (!joined) path = [];
    piece.part = token === "{" ? piece.text.replace(/\(.*\)/s, "") : piece.text;
    path.push(piece);
    joined = false;
  }
  return { pieces, path };
}

// "operator TYPE" runs up to its empty parameter list.
function skipConversion(tokens, at) {
  while (at < tokens.length && !(tokens[at] === "(" && tokens[at + 1] === ")"))
    at = CLOSERS.has(tokens[at]) ? skipGroup(tokens, at) : at + 1;
  return at;
}

const looksDemangled = (name) => /::|[)>]( [\w&]+| \[.*\])*$/.test(name);

// The name without its return type, as runs of its path and runs that are `aside`.
function nameRuns(name) {
  const { pieces, path } = looksDemangled(name) ? namePieces(name) : { path: [] };
  if (!path.length) return [{ text: name, aside: false }];
  const start = pieces.indexOf(path[0]);
  const runs = [];
  pieces.forEach(({ text, part, joins }, index) => {
    if (index < start && !NOT_A_RETURN_TYPE.test(name)) return;
    const aside = index < start || (part === undefined && !joins);
    if (runs.at(-1)?.aside === aside) runs.at(-1).text += text;
    else runs.push({ text, aside });
  });
  return runs;
}

// The last `count` parts of the path. A closure or lambda stays with the function that holds it.
function shortName(name, count) {
  const parts = looksDemangled(name) ? namePieces(name).path.map(({ part }) => part) : [];
  let start = parts.length;
  for (let left = count; start > 0 && left > 0;) {
    start--;
    if (!parts[start].startsWith("{") && !parts[start - 1]?.startsWith("{lambda")) left--;
  }
  return parts.slice(start).join("::") || name;
}
