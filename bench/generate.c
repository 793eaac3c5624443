/* Prints the benchmark's workloads as text. It does not use the library, so that LLVM can make the
 * binary inputs and neither side reads only what it wrote itself.
 *
 * Every workload describes one imaginary C++ program. Its names and inline trees depend on nothing
 * but a function's number. A run decides which functions and lines were sampled, and how often. */
#include <inttypes.h>
#include <math.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
  METHODS_PER_CLASS = 16,
  SAMPLED_PER_GROUP = 10, /* a run misses one function in each group of one more than this */
  MODULE_SIZE = 400,
  MAX_DEPTH = 24,
  MAX_RECORDS = 1 << 16
};

typedef enum workload { PLAIN, PROBE, CONTEXT, SYMBOLS, MODULE, WORKLOAD_COUNT } workload;
typedef enum record_kind { FRAME, LINE, TARGET } record_kind;

/* One function is a list of these in preorder: a frame, its lines and targets, its inlinees. */
typedef struct record {
  record_kind kind;
  uint32_t depth, line, discriminator;
  uint64_t name, count;
} record;

typedef struct generator {
  workload kind;
  uint64_t function_count; /* of the program; the names after these occur only inlined */
  uint64_t shape, noise;   /* random states: the program's, and the run's */
  size_t record_count;
  record records[MAX_RECORDS];
} generator;

/* SplitMix64. */
static uint64_t next(uint64_t *state) {
  uint64_t bits = *state += 0x9E3779B97F4A7C15;
  bits = (bits ^ (bits >> 30)) * 0xBF58476D1CE4E5B9;
  bits = (bits ^ (bits >> 27)) * 0x94D049BB133111EB;
  return bits ^ (bits >> 31);
}

static uint64_t hash(uint64_t value) { return next(&value); }

static double uniform(uint64_t *state) { return ldexp((double)(next(state) >> 11) + 1, -53); }

/* At least 1, mostly small, and with a long tail up to `limit`. */
static double pareto(uint64_t *state, double index, double limit) {
  return fmin(pow(uniform(state), -1 / index), limit);
}

static const char *const nouns[] = {
    "Alloc",   "Array",  "Block",  "Buffer",  "Cache",  "Channel", "Client",   "Code",
    "Context", "Cursor", "Device", "Entry",   "Event",  "Field",   "File",     "Filter",
    "Frame",   "Graph",  "Handle", "Heap",    "Image",  "Index",   "Iterator", "Key",
    "Layer",   "Layout", "List",   "Loader",  "Lock",   "Manager", "Map",      "Message",
    "Node",    "Object", "Page",   "Parser",  "Path",   "Pool",    "Queue",    "Range",
    "Reader",  "Record", "Region", "Request", "Scope",  "Server",  "Shard",    "Slot",
    "Socket",  "Source", "Stack",  "State",   "Stream", "String",  "Table",    "Task",
    "Thread",  "Timer",  "Token",  "Tree",    "Type",   "Value",   "Visitor",  "Writer"};
static const char *const verbs[METHODS_PER_CLASS] = {
    "Add",    "Apply", "Build", "Clear",  "Compute", "Find", "Flush",  "Get",
    "Insert", "Merge", "Parse", "Remove", "Reserve", "Set",  "Update", "Visit"};
static const char *const scopes[] = {"4base",        "4base8internal",  "3net4http", "3net4quic",
                                     "7storage3log", "7storage6detail", "6render",   "2ui5views",
                                     "5query4plan",  "5query4exec",     "3rpc",      "4util4hash"};
static const char *const types[] = {"i",
                                    "m",
                                    "b",
                                    "d",
                                    "PKc",
                                    "Pv",
                                    "RKSs",
                                    "St6vectorIiSaIiEE",
                                    "St4pairImPKcE",
                                    "St8optionalIlE",
                                    "RKSt17basic_string_viewIcSt11char_traitsIcEE",
                                    "St8functionIFvvEE"};

#define PICK(words, number) (words)[(number) % (sizeof(words) / sizeof *(words))]

/* The digits of a class's number, as words, keep its name apart from every other. */
static void print_class(uint64_t number) {
  char name[128] = "";
  char *end = name;
  uint64_t scramble = 0;
  do {
    scramble = (scramble * 5) + number;
    end = stpcpy(end, PICK(nouns, scramble));
    number /= sizeof nouns / sizeof *nouns;
  } while (number);
  printf("%zu%s", strlen(name), name);
}

/* An Itanium-mangled method. The methods of a class share a long prefix, as real ones do. */
static void print_name(uint64_t id) {
  uint64_t owner = hash(id / METHODS_PER_CLASS);
  uint64_t method = hash(~id);
  printf("_ZN%s%s", next(&method) % 4 ? "" : "K", PICK(scopes, next(&owner)));
  print_class(id / METHODS_PER_CLASS);
  if (next(&owner) % 8 < 5) {
    printf("IN%s", PICK(scopes, next(&owner)));
    print_class(next(&owner) % 4096);
    printf("E%sE", PICK(types, next(&owner)));
  }
  const char *noun = PICK(nouns, next(&method));
  printf("%zu%s%sE", strlen(PICK(verbs, id)) + strlen(noun), PICK(verbs, id), noun);
  uint64_t parameters = next(&method) % 6;
  if (!parameters)
    putchar('v');
  while (parameters--)
    fputs(PICK(types, next(&method)), stdout);
}

static record *add(generator *state, record added) {
  state->records[state->record_count] = added;
  return &state->records[state->record_count++];
}

static uint64_t sampled(generator *state, double heat) {
  return (uint64_t)(heat * (0.7 + (0.6 * uniform(&state->noise))));
}

/* A few names are called from everywhere, and most from one or two places. */
static uint64_t pick_callee(generator *state, uint64_t count) {
  double position = uniform(&state->shape);
  return hash((uint64_t)(position * position * (double)count * 4)) % count;
}

static void add_targets(generator *state, uint64_t count) {
  uint64_t name = pick_callee(state, state->function_count);
  for (int left = (int)pareto(&state->shape, 2.2, 30); left > 0; left--) {
    uint64_t share = left > 1 ? count - (count / 3) : count;
    add(state, (record){.kind = TARGET, .name = name, .count = share + 1});
    count -= share;
    name = (name + METHODS_PER_CLASS) % state->function_count; /* an override in the next class */
  }
}

static uint64_t add_lines(generator *state, uint32_t depth, double heat) {
  uint64_t total = 0;
  record line = {.kind = LINE, .depth = depth};
  int count = (int)(pareto(&state->shape, 1.6, 150) * (depth ? 1.3 : 4.6));
  for (int i = 0; i < count; i++) {
    bool same_line = state->kind == PLAIN && i && next(&state->shape) % 6 == 0;
    line.line += same_line ? 0 : 1 + (uint32_t)(state->kind == PLAIN ? next(&state->shape) % 4 : 0);
    line.discriminator = same_line ? line.discriminator + 2 : 0;
    line.count = sampled(state, next(&state->shape) % 5 ? heat * pareto(&state->shape, 2, 50) : 0);
    size_t start = state->record_count;
    add(state, line);
    if (next(&state->shape) % 14 == 0)
      add_targets(state, line.count);
    if (i && next(&state->noise) % 16 == 0)
      state->record_count = start;
    else
      total += line.count;
  }
  return total;
}

/* Shares out `inlinees` frames among this one's subtrees, and returns its total. */
static uint64_t add_frame(generator *state, record frame, double heat, uint64_t inlinees) {
  record *added = add(state, frame);
  added->count = 1 + add_lines(state, frame.depth, heat);
  record callee = {.kind = FRAME, .depth = frame.depth + 1};
  while (inlinees && frame.depth < MAX_DEPTH && state->record_count < MAX_RECORDS / 2) {
    uint64_t nested = (uint64_t)(pow(uniform(&state->shape), 2) * (double)(inlinees - 1) + 0.3);
    inlinees -= nested + 1;
    callee.line += 1 + (uint32_t)(next(&state->shape) % 5);
    callee.discriminator = state->kind == PLAIN && next(&state->shape) % 5 == 0 ? 2 : 0;
    callee.name = state->function_count + pick_callee(state, state->function_count * 9 / 5);
    added->count += add_frame(state, callee, heat * (0.3 + uniform(&state->shape)), nested);
  }
  return added->count;
}

static void print_location(const record *at) {
  printf(at->discriminator ? "%" PRIu32 ".%" PRIu32 : "%" PRIu32, at->line, at->discriminator);
}

/* `path` holds the open frames, outermost first. */
static void print_context(const record *const *path, uint32_t depth) {
  putchar('[');
  for (uint32_t i = 0; i < depth; i++) {
    print_name(path[i]->name);
    putchar(':');
    print_location(path[i + 1]);
    fputs(" @ ", stdout);
  }
  print_name(path[depth]->name);
  putchar(']');
}

static void print_frame(workload kind, const record *const *path, uint32_t depth) {
  const record *frame = path[depth];
  if (kind == CONTEXT) {
    print_context(path, depth);
  } else {
    if (depth) {
      printf("%*s", (int)depth, "");
      print_location(frame);
      fputs(": ", stdout);
    }
    print_name(frame->name);
  }
  printf(":%" PRIu64, frame->count);
  if (kind == CONTEXT || !depth)
    printf(":%" PRIu64, frame[1].count);
}

static int indent_of(workload kind, uint32_t depth) { return kind == CONTEXT ? 1 : (int)depth + 1; }

static void print_checksum(workload kind, const record *frame) {
  if (kind != PLAIN)
    printf("%*s!CFGChecksum: %" PRIu64 "\n", indent_of(kind, frame->depth), "",
           hash(frame->name) >> 14);
}

static void print_function(const generator *state) {
  const record *path[MAX_DEPTH + 1] = {state->records};
  uint32_t depth = 0;
  print_frame(state->kind, path, 0);
  for (size_t i = 1; i <= state->record_count; i++) {
    static const record end = {.kind = FRAME};
    const record *at = i < state->record_count ? &state->records[i] : &end;
    putchar(at->kind == TARGET ? ' ' : '\n');
    if (at->kind == TARGET) {
      print_name(at->name);
      printf(":%" PRIu64, at->count);
    } else if (at->kind == LINE) {
      printf("%*s", indent_of(state->kind, depth), "");
      print_location(at);
      printf(": %" PRIu64, at->count);
    } else {
      /* A checksum ends its frame: a context at once, and an inlinee after its own inlinees. */
      uint32_t still_open = state->kind == CONTEXT ? depth : at->depth;
      for (uint32_t open = depth + 1; open > still_open; open--)
        print_checksum(state->kind, path[open - 1]);
      depth = at->depth;
      path[depth] = at;
      if (at != &end)
        print_frame(state->kind, path, depth);
    }
  }
}

/* The number of the `index`th function that `run` sampled. */
static uint64_t sampled_function(uint64_t index, uint64_t run) {
  uint64_t group = index / SAMPLED_PER_GROUP;
  uint64_t missed = hash(hash(run) + group) % (SAMPLED_PER_GROUP + 1);
  return index + group + (index % SAMPLED_PER_GROUP >= missed);
}

static void print_profile(generator *state, uint64_t count, uint64_t run) {
  /* Each frame becomes a context, so fewer roots give a profile of about the same size. */
  for (uint64_t i = 0; i < (state->kind == CONTEXT ? count / 3 : count); i++) {
    uint64_t name = sampled_function(i, run);
    state->shape = hash(name);
    state->noise = hash(state->shape + run + 1);
    state->record_count = 0;
    double heat = 8 * pareto(&state->shape, 0.6, 1e7);
    uint64_t inlinees = (uint64_t)(3.75 * (pareto(&state->shape, 1.5, 200) - 1) + 0.6);
    add_frame(state, (record){.kind = FRAME, .name = name}, heat, inlinees);
    print_function(state);
  }
}

static void print_list(workload kind, uint64_t count, uint64_t run) {
  for (uint64_t i = 0; i < (kind == SYMBOLS ? count * 3 : MODULE_SIZE); i++) {
    print_name(kind == SYMBOLS ? i : sampled_function(((count - MODULE_SIZE) / 2) + i, run));
    putchar('\n');
  }
}

int main(int argc, char **argv) {
  static const char *const kinds[] = {"plain", "probe", "context", "symbols", "module"};
  static generator state;
  while (argc == 4 && state.kind < WORKLOAD_COUNT && strcmp(argv[1], kinds[state.kind]) != 0)
    state.kind++;
  uint64_t count = argc == 4 ? strtoull(argv[2], NULL, 10) : 0;
  if (count < MODULE_SIZE || state.kind == WORKLOAD_COUNT) {
    fputs("usage: generate plain|probe|context|symbols|module FUNCTIONS RUN\n"
          "FUNCTIONS is at least 400, and 100000 in the standard workload. RUN is the seed.\n",
          stderr);
    return 1;
  }
  uint64_t run = strtoull(argv[3], NULL, 10);
  state.function_count = sampled_function(count, 0);
  if (state.kind == SYMBOLS || state.kind == MODULE)
    print_list(state.kind, count, run);
  else
    print_profile(&state, count, run);
  if (fflush(stdout) == 0 && !ferror(stdout))
    return 0;
  perror("generate: standard output");
  return 1;
}
