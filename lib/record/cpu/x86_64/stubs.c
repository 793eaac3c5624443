/* Deciding which instructions the processor may run for us, and writing their stubs. */
#include "record/cpu/x86_64/stubs.h"

#include <assert.h>
#include <stdlib.h>
#include <sys/mman.h>

enum { STATE_SIZE = 4096, CODE_SIZE = 16 << 20, MAX_STUB_SIZE = 512 };
static_assert(sizeof(sprof_x86_state) <= STATE_SIZE, "a store near code would flush the pipeline");

/* The bytes come from a program that may have fewer rights than the recorder, so this is a list of
 * what is allowed. */
static const bool computes[ZYDIS_CATEGORY_MAX_VALUE + 1] = {
    [ZYDIS_CATEGORY_ADOX_ADCX] = true,   [ZYDIS_CATEGORY_AES] = true,
    [ZYDIS_CATEGORY_AVX] = true,         [ZYDIS_CATEGORY_AVX2] = true,
    [ZYDIS_CATEGORY_AVX512] = true,      [ZYDIS_CATEGORY_AVX512_BITALG] = true,
    [ZYDIS_CATEGORY_AVX512_VBMI] = true, [ZYDIS_CATEGORY_BINARY] = true,
    [ZYDIS_CATEGORY_BITBYTE] = true,     [ZYDIS_CATEGORY_BLEND] = true,
    [ZYDIS_CATEGORY_BMI1] = true,        [ZYDIS_CATEGORY_BMI2] = true,
    [ZYDIS_CATEGORY_BROADCAST] = true,   [ZYDIS_CATEGORY_CMOV] = true,
    [ZYDIS_CATEGORY_COMPRESS] = true,    [ZYDIS_CATEGORY_CONFLICT] = true,
    [ZYDIS_CATEGORY_CONVERT] = true,     [ZYDIS_CATEGORY_DATAXFER] = true,
    [ZYDIS_CATEGORY_EXPAND] = true,      [ZYDIS_CATEGORY_FCMOV] = true,
    [ZYDIS_CATEGORY_FLAGOP] = true,      [ZYDIS_CATEGORY_FP16] = true,
    [ZYDIS_CATEGORY_GFNI] = true,        [ZYDIS_CATEGORY_IFMA] = true,
    [ZYDIS_CATEGORY_KMASK] = true,       [ZYDIS_CATEGORY_LOGICAL] = true,
    [ZYDIS_CATEGORY_LOGICAL_FP] = true,  [ZYDIS_CATEGORY_LZCNT] = true,
    [ZYDIS_CATEGORY_MMX] = true,         [ZYDIS_CATEGORY_PCLMULQDQ] = true,
    [ZYDIS_CATEGORY_ROTATE] = true,      [ZYDIS_CATEGORY_SEMAPHORE] = true,
    [ZYDIS_CATEGORY_SETCC] = true,       [ZYDIS_CATEGORY_SHA] = true,
    [ZYDIS_CATEGORY_SHIFT] = true,       [ZYDIS_CATEGORY_SSE] = true,
    [ZYDIS_CATEGORY_STTNI] = true,       [ZYDIS_CATEGORY_VAES] = true,
    [ZYDIS_CATEGORY_VBMI2] = true,       [ZYDIS_CATEGORY_VEX] = true,
    [ZYDIS_CATEGORY_VFMA] = true,        [ZYDIS_CATEGORY_VPCLMULQDQ] = true,
    [ZYDIS_CATEGORY_X87_ALU] = true};

/* The thread will get other answers to these, but ours are as likely. */
static bool asks_processor(ZydisMnemonic mnemonic) {
  return mnemonic == ZYDIS_MNEMONIC_RDTSC || mnemonic == ZYDIS_MNEMONIC_RDTSCP ||
         mnemonic == ZYDIS_MNEMONIC_RDPID || mnemonic == ZYDIS_MNEMONIC_RDRAND;
}

/* A bit for each register. */
typedef struct register_set {
  uint32_t general;
  uint32_t vectors;
  uint32_t masks;
} register_set;

typedef struct stub_plan {
  register_set loaded;
  register_set stored;
  bool loads_flags;
  bool stores_flags;
  uint32_t vector_size;
  uint8_t bytes[2 * ZYDIS_MAX_INSTRUCTION_LENGTH];
  size_t size;
  size_t displacement; /* where the operand's distance belongs in `bytes`, or 0 */
} stub_plan;

static bool add_register(register_set *set, ZydisRegister name) {
  switch (ZydisRegisterGetClass(name)) {
  case ZYDIS_REGCLASS_GPR8:
  case ZYDIS_REGCLASS_GPR16:
  case ZYDIS_REGCLASS_GPR32:
  case ZYDIS_REGCLASS_GPR64:
    name = ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, name);
    set->general |= 1U << ZydisRegisterGetId(name);
    return true;
  case ZYDIS_REGCLASS_XMM:
  case ZYDIS_REGCLASS_YMM:
  case ZYDIS_REGCLASS_ZMM:
    set->vectors |= 1U << ZydisRegisterGetId(name);
    return true;
  case ZYDIS_REGCLASS_MASK:
    set->masks |= 1U << ZydisRegisterGetId(name);
    return true;
  case ZYDIS_REGCLASS_X87:
  case ZYDIS_REGCLASS_MMX:
  case ZYDIS_REGCLASS_FLAGS:
    return true;
  default:
    return name == ZYDIS_REGISTER_MXCSR || name == ZYDIS_REGISTER_X87CONTROL ||
           name == ZYDIS_REGISTER_X87STATUS || name == ZYDIS_REGISTER_X87TAG;
  }
}

/* Rewrites the address as [rip + 0], and makes idle the prefixes that would change it. */
static bool redirect_operand(const sprof_x86_decoded *decoded, const ZydisDecodedOperand *operand,
                             stub_plan *plan) {
  enum { FS = 0x64, GS = 0x65, SHORT_ADDRESS = 0x67, DS = 0x3e, REG_FIELD = 0x38, RIP_BASED = 5 };
  const ZydisDecodedInstruction *instruction = &decoded->instruction;
  /* A bit number in a register reaches far past the operand. */
  bool unbounded = instruction->meta.category == ZYDIS_CATEGORY_BITBYTE && operand->id == 0 &&
                   instruction->operand_count_visible == 2 &&
                   decoded->operands[1].type == ZYDIS_OPERAND_TYPE_REGISTER;
  if (unbounded || operand->mem.type != ZYDIS_MEMOP_TYPE_MEM || operand->size > 8 * X86_ZMM_SIZE ||
      operand->encoding != ZYDIS_OPERAND_ENCODING_MODRM_RM)
    return false;
  for (size_t i = 0; i < instruction->raw.prefix_count; i++) {
    if (plan->bytes[i] == FS || plan->bytes[i] == GS || plan->bytes[i] == SHORT_ADDRESS)
      plan->bytes[i] = DS;
  }
  size_t modrm = instruction->raw.modrm.offset;
  size_t rest = modrm + 1 + (instruction->attributes & ZYDIS_ATTRIB_HAS_SIB ? 1 : 0) +
                instruction->raw.disp.size / 8U;
  plan->bytes[modrm] = (plan->bytes[modrm] & REG_FIELD) | RIP_BASED;
  plan->displacement = modrm + 1;
  plan->size = plan->displacement + sizeof(int32_t);
  memset(plan->bytes + plan->displacement, 0, sizeof(int32_t));
  memcpy(plan->bytes + plan->size, decoded->bytes + rest, instruction->length - rest);
  plan->size += instruction->length - rest;
  return plan->size <= ZYDIS_MAX_INSTRUCTION_LENGTH;
}

static bool plan_flags(const ZydisDecodedInstruction *instruction, stub_plan *plan) {
  const ZydisAccessedFlags *flags = instruction->cpu_flags;
  if (!flags)
    return true;
  uint32_t written = flags->modified | flags->set_0 | flags->set_1 | flags->undefined;
  /* A shift by zero leaves them all as they were. */
  bool keeps_some = written != X86_ARITHMETIC || instruction->meta.category == ZYDIS_CATEGORY_SHIFT;
  plan->stores_flags = written != 0;
  plan->loads_flags = flags->tested || (written && keeps_some);
  return !(written & ~(uint32_t)X86_ARITHMETIC);
}

static bool plan_stub(const sprof_x86_decoded *decoded, uint32_t vector_size, stub_plan *plan) {
  const ZydisDecodedInstruction *instruction = &decoded->instruction;
  /* SSE leaves the upper part of a register alone, and the later encodings clear it. */
  bool is_legacy = instruction->encoding == ZYDIS_INSTRUCTION_ENCODING_LEGACY;
  *plan = (stub_plan){.vector_size = is_legacy ? X86_XMM_SIZE : vector_size,
                      .size = instruction->length};
  memcpy(plan->bytes, decoded->bytes, plan->size);
  if (!(computes[instruction->meta.category] || asks_processor(instruction->mnemonic)) ||
      instruction->attributes & ZYDIS_ATTRIB_IS_PRIVILEGED)
    return false;
  for (size_t i = 0; i < instruction->operand_count; i++) {
    const ZydisDecodedOperand *operand = &decoded->operands[i];
    if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY && !redirect_operand(decoded, operand, plan))
      return false;
    if (operand->type != ZYDIS_OPERAND_TYPE_REGISTER)
      continue;
    if (!add_register(&plan->loaded, operand->reg.value))
      return false;
    if (operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE)
      add_register(&plan->stored, operand->reg.value);
  }
  return plan_flags(instruction, plan);
}

static void put(sprof_x86_stubs *stubs, const uint8_t *bytes, size_t size) {
  memcpy(stubs->code + stubs->code_size, bytes, size);
  stubs->code_size += size;
}

#define PUT(stubs, ...)                                                                            \
  put(stubs, (const uint8_t[]){__VA_ARGS__}, sizeof((const uint8_t[]){__VA_ARGS__}))

/* The distance of `place` from the end of the code so far, into the four bytes at `offset`. */
static void set_distance(sprof_x86_stubs *stubs, size_t offset, const void *place) {
  int32_t distance = (int32_t)((const uint8_t *)place - (stubs->code + stubs->code_size));
  memcpy(stubs->code + offset, &distance, sizeof distance);
}

/* Ends an instruction with the operands `number` and [place]. */
static void put_operands(sprof_x86_stubs *stubs, unsigned number, const void *place) {
  PUT(stubs, (uint8_t)(number % 8 << 3 | 5), 0, 0, 0, 0);
  set_distance(stubs, stubs->code_size - sizeof(int32_t), place);
}

static void put_general_move(sprof_x86_stubs *stubs, unsigned number, const void *place,
                             bool stores) {
  PUT(stubs, number < 8 ? 0x48 : 0x4c, stores ? 0x89 : 0x8b); /* mov */
  put_operands(stubs, number, place);
}

static void put_vector_move(sprof_x86_stubs *stubs, unsigned number, uint32_t size, bool stores) {
  if (size == X86_ZMM_SIZE)
    PUT(stubs, 0x62, (uint8_t)((number & 8 ? 0x61 : 0xe1) | (number & 16 ? 0 : 0x10)), 0x7c, 0x48);
  else if (size == X86_YMM_SIZE)
    PUT(stubs, 0xc5, number & 8 ? 0x7c : 0xfc);
  else
    PUT(stubs, number & 8 ? 0x44 : 0x40, 0x0f);
  PUT(stubs, stores ? 0x11 : 0x10); /* movups */
  put_operands(stubs, number, stubs->state->registers.vectors[number]);
}

static void put_moves(sprof_x86_stubs *stubs, register_set set, uint32_t vector_size, bool stores) {
  const sprof_x86_registers *registers = &stubs->state->registers;
  for (unsigned i = 0; i < 32; i++) {
    if (set.general >> i & 1)
      put_general_move(stubs, i, &registers->general[i], stores);
    if (set.vectors >> i & 1)
      put_vector_move(stubs, i, vector_size, stores);
    if (set.masks >> i & 1) {
      PUT(stubs, 0xc4, 0xe1, 0xf8, stores ? 0x91 : 0x90); /* kmovq */
      put_operands(stubs, i, &registers->masks[i]);
    }
  }
}

static void put_stub(sprof_x86_stubs *stubs, const stub_plan *plan) {
  enum { CALLER_OWNS = 0xf028 }; /* rbx, rbp and r12 to r15 */
  const sprof_x86_state *state = stubs->state;
  uint32_t saved = plan->loaded.general & CALLER_OWNS;
  bool uses_stack = plan->loaded.general >> X86_RSP & 1;
  for (unsigned i = 0; i < 16; i++) {
    if (saved >> i & 1)
      PUT(stubs, i < 8 ? 0x40 : 0x41, (uint8_t)(0x50 + i % 8)); /* push */
  }
  if (plan->loads_flags) {
    PUT(stubs, 0xff); /* push */
    put_operands(stubs, 6, &state->registers.flags);
    PUT(stubs, 0x9d); /* popf */
  }
  if (uses_stack)
    put_general_move(stubs, X86_RSP, &state->own_stack, true);
  put_moves(stubs, plan->loaded, plan->vector_size, false);
  put(stubs, plan->bytes, plan->size);
  if (plan->displacement)
    set_distance(stubs, stubs->code_size - plan->size + plan->displacement, state->operand);
  put_moves(stubs, plan->stored, plan->vector_size, true);
  if (uses_stack)
    put_general_move(stubs, X86_RSP, &state->own_stack, false);
  if (plan->stores_flags) {
    PUT(stubs, 0x9c, 0x8f); /* pushf; pop */
    put_operands(stubs, 0, &state->registers.flags);
  }
  if (plan->loaded.vectors && plan->vector_size > X86_XMM_SIZE)
    PUT(stubs, 0xc5, 0xf8, 0x77); /* vzeroupper */
  for (unsigned i = 16; i--;) {
    if (saved >> i & 1)
      PUT(stubs, i < 8 ? 0x40 : 0x41, (uint8_t)(0x58 + i % 8)); /* pop */
  }
  PUT(stubs, 0xc3); /* ret */
}

sprof_x86_stub sprof_x86_stub_for(sprof_x86_stubs *stubs, const sprof_x86_decoded *decoded) {
  assert(!sprof_x86_stubs_are_full(stubs));
  stub_plan plan;
  if (!plan_stub(decoded, stubs->vector_size, &plan) || !SPROF_RESERVE(stubs->stubs, 1U))
    return NULL;
  uint32_t id = sprof_string_set_intern(&stubs->instructions, (sprof_span){plan.bytes, plan.size});
  if (id == SPROF_NONE)
    return NULL;
  if (id == stubs->stubs.count) {
    uint8_t *start = stubs->code + stubs->code_size;
    put_stub(stubs, &plan);
    assert(stubs->code + stubs->code_size <= start + MAX_STUB_SIZE);
    stubs->stubs.items[stubs->stubs.count++] = (sprof_x86_stub)start;
  }
  return stubs->stubs.items[id];
}

sprof_error *sprof_x86_stubs_init(sprof_x86_stubs *stubs, uint32_t vector_size) {
  uint8_t *block = mmap(NULL, STATE_SIZE + CODE_SIZE, PROT_READ | PROT_WRITE | PROT_EXEC,
                        MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (block == MAP_FAILED)
    return sprof_fail_errno(NULL, "map memory for generated code, which the recorder needs");
  *stubs = (sprof_x86_stubs){
      .state = (void *)block, .code = block + STATE_SIZE, .vector_size = vector_size};
  return NULL;
}

bool sprof_x86_stubs_are_full(const sprof_x86_stubs *stubs) {
  return stubs->code_size > CODE_SIZE - MAX_STUB_SIZE;
}

void sprof_x86_stubs_clear(sprof_x86_stubs *stubs) {
  sprof_string_set_free(&stubs->instructions);
  stubs->stubs.count = stubs->code_size = 0;
}

void sprof_x86_stubs_free(sprof_x86_stubs *stubs) {
  sprof_string_set_free(&stubs->instructions);
  free((void *)stubs->stubs.items);
  if (stubs->state)
    munmap(stubs->state, STATE_SIZE + CODE_SIZE);
}
