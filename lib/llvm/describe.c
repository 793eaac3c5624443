/* A module of IR as plain data. */
#include "ir.h"

#include <search.h>
#include <stdalign.h>
#include <stdlib.h>
#include <string.h>

typedef struct chunk {
  struct chunk *next;
  size_t left;
  alignas(max_align_t) char bytes[];
} chunk;

typedef struct description {
  sprof_module module; /* first, so that the caller's pointer is ours */
  chunk *chunks;       /* all that it points to */
} description;

typedef struct taken_function {
  LLVMTypeRef type;
  sprof_name name;
} taken_function;

/* The key of a frame among those of one function. */
typedef struct frame_node {
  sprof_module_frame frame;
  uint32_t index;
} frame_node;

typedef struct describer {
  description *result;
  bool failed;    /* out of memory */
  uint32_t flags; /* SPROF_PROFILE_PROBE or none */
  bool with_unread;
  sprof_probe_descriptor *descriptors;
  size_t descriptor_count;
  taken_function *taken;  /* by type, then by name */
  sprof_name *candidates; /* the same names, in the result */
  size_t taken_count;

  /* Of the function in hand. */
  void *frame_tree;
  uint32_t frame_count;
  sprof_chain chain;
} describer;

static void *allocate(describer *state, size_t count, size_t item_size) {
  enum { CHUNK_SIZE = 1 << 16, ALIGNMENT = alignof(uint64_t) };
  size_t size = (count * item_size + ALIGNMENT) & ~(size_t)(ALIGNMENT - 1);
  chunk *latest = state->result->chunks;
  if (!latest || latest->left < size) {
    size_t room = size > CHUNK_SIZE ? size : CHUNK_SIZE;
    if (!(latest = calloc(1, sizeof *latest + room))) {
      state->failed = true;
      return NULL;
    }
    latest->next = state->result->chunks;
    latest->left = room;
    state->result->chunks = latest;
  }
  latest->left -= size;
  return latest->bytes + latest->left;
}

static sprof_name copy_name(describer *state, sprof_name name) {
  char *text = allocate(state, name.size, 1);
  return text ? (sprof_name){memcpy(text, name.text, name.size), name.size, 0} : sprof_name_of("");
}

static int compare_numbers(uint64_t a, uint64_t b) { return (a > b) - (a < b); }

static int compare_names(sprof_name a, sprof_name b) {
  size_t shared = a.size < b.size ? a.size : b.size;
  int order = shared ? memcmp(a.text, b.text, shared) : 0;
  return order ? order : compare_numbers(a.size, b.size);
}

static int compare_places(uint32_t frame_a, sprof_location a, uint32_t frame_b, sprof_location b) {
  int order = compare_numbers(frame_a, frame_b);
  order = order ? order : compare_numbers(a.line, b.line);
  return order ? order : compare_numbers(a.discriminator, b.discriminator);
}

static int compare_taken(const void *left, const void *right) {
  const taken_function *a = left, *b = right;
  int order = compare_numbers((uintptr_t)a->type, (uintptr_t)b->type);
  return order ? order : compare_names(a->name, b->name);
}

static int compare_frames(const void *left, const void *right) {
  const sprof_module_frame *a = left, *b = right;
  int order = compare_places(a->parent, a->site, b->parent, b->site);
  return order ? order : compare_names(a->name, b->name);
}

static int compare_site_keys(const sprof_module_site *a, const sprof_module_site *b) {
  int order = compare_places(a->frame, a->location, b->frame, b->location);
  order = order ? order : compare_numbers(a->kind, b->kind);
  return order ? order : compare_names(a->callee, b->callee);
}

static int compare_sites(const void *left, const void *right) {
  const sprof_module_site *a = left, *b = right;
  int order = compare_site_keys(a, b);
  return order ? order : compare_numbers(a->block, b->block);
}

static int compare_guid(const void *guid, const void *descriptor) {
  return compare_numbers(*(const uint64_t *)guid,
                         ((const sprof_probe_descriptor *)descriptor)->guid);
}

/* A descriptor goes by the name that the function had when it got its probes. */
static uint64_t checksum_of(const describer *state, sprof_name name) {
  static const uint32_t policies[] = {SPROF_POLICY_NONE, SPROF_POLICY_SELECTED, SPROF_POLICY_ALL};
  for (size_t i = 0; state->descriptor_count && i < sizeof policies / sizeof *policies; i++) {
    uint64_t guid = sprof_name_guid(sprof_name_canonical(name, policies[i], true));
    const sprof_probe_descriptor *found =
        bsearch(&guid, state->descriptors, state->descriptor_count, sizeof *found, compare_guid);
    if (found)
      return found->checksum;
  }
  return 0;
}

static bool is_address_taken(LLVMValueRef function) {
  for (LLVMUseRef use = LLVMGetFirstUse(function); use; use = LLVMGetNextUse(use)) {
    LLVMValueRef user = LLVMGetUser(use);
    bool is_call = LLVMIsACallInst(user) || LLVMIsAInvokeInst(user);
    /* The callee is the last operand. A function's own use of another is as its personality. */
    if (is_call ? use != LLVMGetOperandUse(user, (unsigned)LLVMGetNumOperands(user) - 1)
                : !LLVMIsAFunction(user) && !LLVMIsABlockAddress(user) && !LLVMIsAGlobalAlias(user))
      return true;
  }
  return false;
}

static void find_taken(describer *state, LLVMModuleRef module) {
  state->taken = calloc(state->result->module.function_count + 1, sizeof *state->taken);
  if (!state->taken) {
    state->failed = true;
    return;
  }
  for (LLVMValueRef at = LLVMGetFirstFunction(module); at; at = LLVMGetNextFunction(at))
    if (sprof_ir_name(at).size && is_address_taken(at))
      state->taken[state->taken_count++] =
          (taken_function){LLVMGlobalGetValueType(at), sprof_ir_name(at)};
  qsort(state->taken, state->taken_count, sizeof *state->taken, compare_taken);
  state->candidates = allocate(state, state->taken_count, sizeof *state->candidates);
  for (size_t i = 0; state->candidates && i < state->taken_count; i++)
    state->candidates[i] = copy_name(state, state->taken[i].name);
}

static size_t count_types_below(const describer *state, uintptr_t type) {
  size_t low = 0, high = state->taken_count;
  while (low < high) {
    size_t middle = low + (high - low) / 2;
    if ((uintptr_t)state->taken[middle].type < type)
      low = middle + 1;
    else
      high = middle;
  }
  return low;
}

/* The index of the frame that `state->chain` reaches, which is made if it is new. */
static uint32_t enter_chain(describer *state) {
  uint32_t parent = 0;
  for (size_t i = 0; i < state->chain.count; i++) {
    sprof_call call = state->chain.calls[i];
    frame_node key = {{.name = call.callee, .site = call.site, .parent = parent},
                      state->frame_count};
    frame_node **found = (frame_node **)tfind(&key, &state->frame_tree, compare_frames);
    if (!found) {
      frame_node *node = malloc(sizeof *node);
      if (node)
        *node = key;
      if (!node || !(found = (frame_node **)tsearch(node, &state->frame_tree, compare_frames))) {
        free(node);
        state->failed = true;
        return 0;
      }
      state->frame_count++;
    }
    parent = (*found)->index;
  }
  return parent;
}

/* False for an instruction that is left out. Its frame still counts. */
static bool describe_site(describer *state, LLVMValueRef instruction, sprof_module_site *out) {
  if (!sprof_ir_location(instruction, state->flags, &out->location) ||
      !sprof_ir_chain(instruction, state->flags, &state->chain))
    return false;
  out->frame = enter_chain(state);
  if (LLVMIsABranchInst(instruction) || LLVMIsAPHINode(instruction) ||
      (LLVMIsAIntrinsicInst(instruction) && !state->flags)) {
    out->kind = SPROF_SITE_UNREAD;
    return state->with_unread;
  }
  LLVMValueRef callee;
  out->kind = sprof_ir_kind(instruction, &callee);
  if (callee)
    out->callee = sprof_ir_name(callee);
  if (out->kind == SPROF_SITE_INDIRECT_CALL) {
    uintptr_t type = (uintptr_t)LLVMGetCalledFunctionType(instruction);
    size_t first = count_types_below(state, type);
    out->candidates = state->candidates + first;
    out->candidate_count = (uint32_t)(count_types_below(state, type + 1) - first);
  }
  return true;
}

/* The prologue is made late, on the line that opens the body. */
static sprof_module_site opening_of(LLVMValueRef instruction, const sprof_module_site *site) {
  uint32_t line = sprof_shim_place(LLVMInstructionGetDebugLoc(instruction)).opening;
  return (sprof_module_site){
      .location = {line & 0xffff, 0}, .kind = SPROF_SITE_UNREAD, .frame = site->frame};
}

static void keep_sites(describer *state, sprof_module_site *sites, size_t count,
                       sprof_module_function *out) {
  qsort(sites, count, sizeof *sites, compare_sites);
  for (size_t i = 0; i < count; i++)
    if (!i || compare_site_keys(&sites[out->site_count - 1], &sites[i]))
      sites[out->site_count++] = sites[i];
  sprof_module_site *kept = allocate(state, out->site_count, sizeof *kept);
  for (size_t i = 0; kept && i < out->site_count; i++) {
    kept[i] = sites[i];
    if (kept[i].callee.text)
      kept[i].callee = copy_name(state, kept[i].callee);
  }
  out->sites = kept;
}

/* Empties the tree into the result. */
static void keep_frames(describer *state, sprof_module_function *out) {
  sprof_module_frame *frames = allocate(state, state->frame_count, sizeof *frames);
  while (state->frame_tree) {
    frame_node *node = *(frame_node **)state->frame_tree;
    tdelete(node, &state->frame_tree, compare_frames);
    if (frames) {
      frames[node->index] = node->frame;
      frames[node->index].name = copy_name(state, node->frame.name);
    }
    free(node);
  }
  if (!frames)
    return;
  frames[0] = (sprof_module_frame){.name = out->name, .parent = SPROF_NONE};
  for (uint32_t i = 0; i < state->frame_count; i++)
    frames[i].checksum = checksum_of(state, frames[i].name);
  out->frames = frames;
  out->frame_count = state->frame_count;
}

static void describe_body(describer *state, LLVMValueRef function, sprof_module_function *out) {
  size_t count = 1;
  for (LLVMValueRef at = NULL; (at = sprof_ir_next(function, at));)
    count++;
  sprof_module_site *sites = calloc(count << state->with_unread, sizeof *sites);
  if (!sites) {
    state->failed = true;
    return;
  }
  count = 0;
  state->frame_count = 1;
  uint32_t block = 0;
  for (LLVMValueRef at = NULL; (at = sprof_ir_next(function, at));) {
    sprof_module_site site = {.block = block};
    if (describe_site(state, at, &site)) {
      if (state->with_unread && (!count || sites[count - 1].frame != site.frame))
        sites[count++] = opening_of(at, &site);
      sites[count++] = site;
    }
    block += !LLVMGetNextInstruction(at);
  }
  keep_sites(state, sites, count, out);
  keep_frames(state, out);
  free(sites);
}

static void describe_functions(describer *state, LLVMModuleRef module, bool with_sites) {
  sprof_module *result = &state->result->module;
  for (LLVMValueRef at = LLVMGetFirstFunction(module); at; at = LLVMGetNextFunction(at))
    result->function_count++;
  sprof_module_function *next = allocate(state, result->function_count, sizeof *next);
  result->functions = next;
  if (with_sites)
    find_taken(state, module);
  for (LLVMValueRef at = LLVMGetFirstFunction(module); at && next && !state->failed;
       at = LLVMGetNextFunction(at), next++) {
    sprof_symbol symbol = sprof_ir_symbol(at);
    *next = (sprof_module_function){
        .name = copy_name(state, symbol.name), .policy = symbol.policy, .flags = symbol.flags};
    if (with_sites && !LLVMIsDeclaration(at))
      describe_body(state, at, next);
  }
}

sprof_error *sprof_llvm_describe(LLVMModuleRef module, uint32_t flags, sprof_module **out) {
  *out = NULL;
  SPROF_TRY(sprof_check_flags(flags, SPROF_DESCRIBE_FLAGS, "description"));
  describer state = {.result = calloc(1, sizeof(description))};
  if (!state.result)
    return sprof_ir_no_memory();
  sprof_error *error = NULL;
  if (flags & SPROF_DESCRIBE_SITES)
    error = sprof_llvm_probe_descriptors(module, &state.descriptors, &state.descriptor_count);
  if (state.descriptor_count) {
    state.flags = SPROF_PROFILE_PROBE;
    state.result->module.flags = SPROF_MODULE_PROBES;
  }
  state.with_unread = flags & SPROF_DESCRIBE_UNREAD && !state.flags;
  if (!error)
    describe_functions(&state, module, flags & SPROF_DESCRIBE_SITES);
  if (!error && state.failed)
    error = sprof_ir_no_memory();
  free(state.descriptors);
  free(state.taken);
  if (error)
    sprof_llvm_description_free(&state.result->module);
  else
    *out = &state.result->module;
  return error;
}

void sprof_llvm_description_free(sprof_module *module) {
  description *whole = (description *)module;
  for (chunk *at = whole ? whole->chunks : NULL, *next; at; at = next) {
    next = at->next;
    free(at);
  }
  free(whole);
}
