/* From Zydis's account of an instruction to ours, and the cache of those. */
#include "record/cpu/x86_64/decode.h"

static uint8_t place_of(ZydisRegister name) {
  if (name == ZYDIS_REGISTER_NONE)
    return X86_ZERO;
  if (name == ZYDIS_REGISTER_RIP || name == ZYDIS_REGISTER_EIP)
    return X86_RIP;
  name = ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, name);
  return (uint8_t)ZydisRegisterGetId(name);
}

static void take_operand(const ZydisDecodedOperand *operand, sprof_x86_instruction *out) {
  if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER) {
    out->base = place_of(operand->reg.value);
  } else if (operand->type == ZYDIS_OPERAND_TYPE_IMMEDIATE) {
    out->base = operand->imm.is_relative ? X86_RIP : X86_ZERO;
    out->displacement = (int32_t)operand->imm.value.s;
  } else {
    out->base = place_of(operand->mem.base);
    out->index = place_of(operand->mem.index);
    out->scale = operand->mem.scale;
    out->displacement = (int32_t)operand->mem.disp.value;
    if (operand->mem.type == ZYDIS_MEMOP_TYPE_AGEN)
      return;
    if (operand->mem.segment == ZYDIS_REGISTER_FS || operand->mem.segment == ZYDIS_REGISTER_GS)
      out->segment = operand->mem.segment == ZYDIS_REGISTER_FS ? X86_FS : X86_GS;
    out->size = (uint8_t)(operand->size / 8);
    out->stores = operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE;
  }
}

static bool is_whole_register(const ZydisDecodedOperand *operand) {
  return operand->type == ZYDIS_OPERAND_TYPE_REGISTER &&
         ZydisRegisterGetClass(operand->reg.value) == ZYDIS_REGCLASS_GPR64;
}

/* Pushes, calls and jumps, in the forms that move 64 bits. */
static sprof_x86_action with_operand(const sprof_x86_decoded *decoded, sprof_x86_action action,
                                     sprof_x86_instruction *out) {
  const ZydisDecodedOperand *operand = &decoded->operands[0];
  if (out->width != 8 || decoded->instruction.meta.branch_type == ZYDIS_BRANCH_TYPE_FAR ||
      (operand->type == ZYDIS_OPERAND_TYPE_REGISTER && !is_whole_register(operand)))
    return X86_UNFORESEEABLE;
  if (decoded->instruction.operand_count_visible)
    take_operand(operand, out);
  return action;
}

static sprof_x86_action classify_string(const ZydisDecodedInstruction *instruction,
                                        sprof_x86_instruction *out) {
  enum { MOVS = 0xa4, STOS = 0xaa, WIDE = 1 };
  int opcode = instruction->opcode & ~WIDE;
  out->repeats = instruction->attributes & ZYDIS_ATTRIB_HAS_REP;
  if (out->short_address ||
      instruction->attributes & (ZYDIS_ATTRIB_HAS_SEGMENT | ZYDIS_ATTRIB_HAS_REPNE))
    return X86_UNFORESEEABLE;
  return opcode == MOVS ? X86_COPY_STRING : opcode == STOS ? X86_FILL_STRING : X86_UNFORESEEABLE;
}

static sprof_x86_action classify_by_category(sprof_x86_stubs *stubs,
                                             const sprof_x86_decoded *decoded,
                                             sprof_x86_instruction *out) {
  const ZydisDecodedInstruction *instruction = &decoded->instruction;
  switch (instruction->meta.category) {
  case ZYDIS_CATEGORY_NOP:
  case ZYDIS_CATEGORY_WIDENOP:
  case ZYDIS_CATEGORY_PREFETCH:
    return X86_NOTHING;
  case ZYDIS_CATEGORY_STRINGOP:
    return classify_string(instruction, out);
  case ZYDIS_CATEGORY_COND_BR:
    out->condition = instruction->opcode & 0xf;
    /* The others are LOOP, JECXZ and XBEGIN. */
    return instruction->opcode >> 4 == 7 || instruction->opcode >> 4 == 8
               ? with_operand(decoded, X86_JUMP_IF, out)
               : X86_UNFORESEEABLE;
  default:
    if (!(out->stub = sprof_x86_stub_for(stubs, decoded)))
      return X86_UNFORESEEABLE;
    for (size_t i = 0; i < instruction->operand_count; i++) {
      if (decoded->operands[i].type == ZYDIS_OPERAND_TYPE_MEMORY)
        take_operand(&decoded->operands[i], out);
    }
    return X86_COMPUTE;
  }
}

static sprof_x86_action classify(sprof_x86_stubs *stubs, const sprof_x86_decoded *decoded,
                                 sprof_x86_instruction *out) {
  const ZydisDecodedOperand *operands = decoded->operands;
  switch (decoded->instruction.mnemonic) {
  case ZYDIS_MNEMONIC_ENDBR64:
  case ZYDIS_MNEMONIC_RDSSPQ: /* as without a shadow stack */
  case ZYDIS_MNEMONIC_PAUSE:
  case ZYDIS_MNEMONIC_LFENCE:
  case ZYDIS_MNEMONIC_MFENCE:
  case ZYDIS_MNEMONIC_SFENCE:
  case ZYDIS_MNEMONIC_CLD: /* no burst runs with the flag set */
    return X86_NOTHING;
  case ZYDIS_MNEMONIC_SYSCALL:
    return X86_SYSTEM_CALL;
  case ZYDIS_MNEMONIC_LEA:
    out->destination = place_of(operands[0].reg.value);
    take_operand(&operands[1], out);
    return out->width >= 4 ? X86_LOAD_ADDRESS : X86_UNFORESEEABLE;
  case ZYDIS_MNEMONIC_PUSH:
    return with_operand(decoded, X86_PUSH, out);
  case ZYDIS_MNEMONIC_POP:
    if (!is_whole_register(&operands[0]))
      return X86_UNFORESEEABLE;
    out->destination = place_of(operands[0].reg.value);
    return X86_POP;
  case ZYDIS_MNEMONIC_LEAVE:
    return out->width == 8 ? X86_LEAVE : X86_UNFORESEEABLE;
  case ZYDIS_MNEMONIC_JMP:
    return with_operand(decoded, X86_JUMP, out);
  case ZYDIS_MNEMONIC_JRCXZ:
    return with_operand(decoded, X86_JUMP_IF_NO_COUNT, out);
  case ZYDIS_MNEMONIC_CALL:
    return with_operand(decoded, X86_CALL, out);
  case ZYDIS_MNEMONIC_RET:
    return out->length <= 2 && decoded->instruction.opcode == 0xc3 ? X86_RETURN : X86_UNFORESEEABLE;
  case ZYDIS_MNEMONIC_VZEROUPPER:
    return X86_CLEAR_UPPER_VECTORS;
  case ZYDIS_MNEMONIC_VZEROALL: /* it does not name the registers that it changes */
    return X86_UNFORESEEABLE;
  default:
    return classify_by_category(stubs, decoded, out);
  }
}

static sprof_x86_instruction *add_instruction(sprof_x86_decoder *decoder, uint32_t *slot,
                                              const uint8_t *bytes, size_t size) {
  sprof_x86_decoded decoded;
  decoded.bytes = bytes;
  if (ZYAN_FAILED(ZydisDecoderDecodeFull(&decoder->zydis, bytes, size, &decoded.instruction,
                                         decoded.operands)))
    return NULL;
  if (decoder->count == X86_CACHE_INSTRUCTIONS || sprof_x86_stubs_are_full(&decoder->stubs)) {
    sprof_x86_stubs_clear(&decoder->stubs);
    memset(decoder->slots, 0, sizeof decoder->slots);
    decoder->count = 0;
  }
  sprof_x86_instruction *added = &decoder->instructions[decoder->count];
  *slot = ++decoder->count;
  *added = (sprof_x86_instruction){.length = decoded.instruction.length,
                                   .segment = X86_ZERO,
                                   .base = X86_ZERO,
                                   .index = X86_ZERO,
                                   .short_address = decoded.instruction.address_width == 32,
                                   .width = decoded.instruction.operand_width / 8};
  memcpy(added->bytes, bytes, added->length);
  added->action = (uint8_t)classify(&decoder->stubs, &decoded, added);
  /* The prefix does not shorten a register or a direct target, as in the linker's `addr32 call`. */
  added->short_address &= added->size || added->action == X86_LOAD_ADDRESS;
  return added;
}

const sprof_x86_instruction *sprof_x86_decode_anew(sprof_x86_decoder *decoder, sprof_memory *memory,
                                                   uint64_t address) {
  uint8_t bytes[ZYDIS_MAX_INSTRUCTION_LENGTH + 1];
  size_t size = sprof_memory_load_code(memory, address, bytes, sizeof bytes);
  /* Comparing the bytes makes the cache right for code that is generated, unloaded or replaced. */
  uint32_t *slot = &decoder->slots[address % X86_CACHE_SLOTS];
  sprof_x86_instruction *found = *slot ? &decoder->instructions[*slot - 1] : NULL;
  if (!found || found->length > size || memcmp(found->bytes, bytes, found->length) != 0)
    found = add_instruction(decoder, slot, bytes, size);
  if (found) {
    found->seen_at = address;
    found->seen_in = memory->code_version;
  }
  return found;
}

sprof_error *sprof_x86_decoder_init(sprof_x86_decoder *decoder, uint32_t vector_size) {
  ZydisDecoderInit(&decoder->zydis, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
  return sprof_x86_stubs_init(&decoder->stubs, vector_size);
}

void sprof_x86_decoder_free(sprof_x86_decoder *decoder) { sprof_x86_stubs_free(&decoder->stubs); }
