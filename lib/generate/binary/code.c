/* Cutting the code into pieces, and decoding them: x86-64 with Zydis, AArch64 with masks. */
#include "generate/binary/code.h"

#include "debuginfo/search.h"

#include <Zydis/Zydis.h>
#include <stdlib.h>

enum { DECODED = 0x80 };

typedef struct instruction {
  sprof_instruction_kind kind;
  uint32_t length; /* for what is not code, how far to skip */
  bool padding;
  bool direct;
  uint64_t distance; /* from its address to its target, if it is direct */
} instruction;

static sprof_instruction_kind x86_kind(const ZydisDecodedInstruction *decoded) {
  bool direct = decoded->raw.imm[0].is_relative;
  switch (decoded->mnemonic) {
  case ZYDIS_MNEMONIC_CALL:
    return SPROF_CALL;
  case ZYDIS_MNEMONIC_JMP:
    return direct ? SPROF_JUMP : SPROF_INDIRECT_JUMP;
  case ZYDIS_MNEMONIC_RET:
  case ZYDIS_MNEMONIC_IRET:
  case ZYDIS_MNEMONIC_IRETD:
  case ZYDIS_MNEMONIC_IRETQ:
    return SPROF_RETURN;
  default:
    return direct ? SPROF_CONDITIONAL_JUMP : SPROF_PLAIN;
  }
}

static instruction decode_x86(const ZydisDecoder *decoder, const uint8_t *bytes, size_t size) {
  /* LLVM takes a leading lock prefix for an instruction of its own. */
  if (*bytes == 0xf0)
    return (instruction){.kind = SPROF_PLAIN, .length = 1};
  ZydisDecodedInstruction decoded;
  if (!ZYAN_SUCCESS(ZydisDecoderDecodeInstruction(decoder, NULL, bytes, size, &decoded)))
    return (instruction){.kind = SPROF_NOT_CODE, .length = 1};
  bool padding = decoded.mnemonic == ZYDIS_MNEMONIC_NOP || decoded.mnemonic == ZYDIS_MNEMONIC_INT3;
  return (instruction){x86_kind(&decoded), decoded.length, padding, decoded.raw.imm[0].is_relative,
                       decoded.length + decoded.raw.imm[0].value.u};
}

static instruction decode_aarch64(const uint8_t *bytes, size_t size) {
  /* A direct branch has a signed count of words, `width` bits wide, from bit `shift` up. */
  static const struct {
    uint32_t mask;
    uint32_t bits;
    sprof_instruction_kind kind;
    uint8_t shift;
    uint8_t width;
  } branches[] = {{0xfc000000, 0x14000000, SPROF_JUMP, 0, 26},             /* b */
                  {0xfc000000, 0x94000000, SPROF_CALL, 0, 26},             /* bl */
                  {0xff000000, 0x54000000, SPROF_CONDITIONAL_JUMP, 5, 19}, /* b.cond */
                  {0x7e000000, 0x34000000, SPROF_CONDITIONAL_JUMP, 5, 19}, /* cbz, cbnz */
                  {0x7e000000, 0x36000000, SPROF_CONDITIONAL_JUMP, 5, 14}, /* tbz, tbnz */
                  {0xfefff000, 0xd61f0000, SPROF_INDIRECT_JUMP, 0, 0},     /* br, bra* */
                  {0xfefff000, 0xd63f0000, SPROF_CALL, 0, 0},              /* blr, blra* */
                  {0xfffff000, 0xd65f0000, SPROF_RETURN, 0, 0},            /* ret, reta* */
                  {0xfffff000, 0xd69f0000, SPROF_RETURN, 0, 0}};           /* eret* */
  if (size < 4)
    return (instruction){.kind = SPROF_NOT_CODE, .length = 1};
  uint32_t word = sprof_load32(bytes);
  for (size_t i = 0; i < SPROF_COUNT_OF(branches); i++) {
    if ((word & branches[i].mask) != branches[i].bits)
      continue;
    uint64_t sign = UINT64_C(1) << branches[i].width >> 1;
    uint64_t words = word >> branches[i].shift & ((2 * sign) - 1);
    return (instruction){branches[i].kind, 4, false, sign != 0, 4 * ((words ^ sign) - sign)};
  }
  return (instruction){.kind = SPROF_PLAIN, .length = 4, .padding = word == 0xd503201f /* nop */};
}

static ZydisDecoder new_decoder(void) {
  ZydisDecoder decoder;
  ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
  ZydisDecoderEnableMode(&decoder, ZYDIS_DECODER_MODE_MINIMAL, ZYAN_TRUE);
  return decoder;
}

static instruction decode(const sprof_code *code, const ZydisDecoder *decoder,
                          const sprof_code_piece *piece, uint64_t address) {
  const uint8_t *bytes = piece->bytes.data + (address - piece->start);
  size_t size = piece->bytes.size - (address - piece->start);
  return code->machine == EM_AARCH64 ? decode_aarch64(bytes, size)
                                     : decode_x86(decoder, bytes, size);
}

static size_t pieces_up_to(const sprof_code *code, uint64_t address) {
  return SPROF_COUNT_UP_TO(code->pieces.items, code->pieces.count, start, address);
}

/* Threads that decode one piece at once store the same marks, each only in its final form. */
uint8_t sprof_code_decode(const sprof_code *code, uint64_t address) {
  const sprof_code_piece *piece = &code->pieces.items[pieces_up_to(code, address) - 1];
  _Atomic uint8_t *asked = &code->marks[address - code->start];
  if (address >= piece->end) {
    atomic_store_explicit(asked, DECODED, memory_order_relaxed);
    return DECODED;
  }
  ZydisDecoder decoder = new_decoder();
  for (uint64_t at = piece->start; at < piece->end;) {
    instruction found = decode(code, &decoder, piece, at);
    uint32_t mark = found.kind == SPROF_NOT_CODE ? 0 : found.kind << 4 | found.length;
    for (uint64_t end = sprof_min(at + found.length, piece->end); at < end; at++, mark = 0)
      atomic_store_explicit(&code->marks[at - code->start], (uint8_t)(DECODED | mark),
                            memory_order_relaxed);
  }
  return atomic_load_explicit(asked, memory_order_relaxed);
}

uint64_t sprof_code_from(const sprof_code *code, uint64_t address) {
  for (size_t i = sprof_max(pieces_up_to(code, address), 1) - 1; i < code->pieces.count; i++) {
    const sprof_code_piece *piece = &code->pieces.items[i];
    for (uint64_t at = sprof_max(address, piece->start); at < piece->end; at++)
      if (sprof_code_length(code, at))
        return at;
  }
  return SPROF_NO_ADDRESS;
}

uint64_t sprof_code_previous(const sprof_code *code, uint64_t address) {
  for (uint64_t back = 1; back <= ZYDIS_MAX_INSTRUCTION_LENGTH; back++)
    if (sprof_code_length(code, address - back))
      return address - back;
  for (size_t i = pieces_up_to(code, address); i--;) {
    const sprof_code_piece *piece = &code->pieces.items[i];
    for (uint64_t at = sprof_min(address, piece->end); at-- > piece->start;)
      if (sprof_code_length(code, at))
        return at;
  }
  return SPROF_NO_ADDRESS;
}

uint64_t sprof_code_call_before(const sprof_code *code, uint64_t address) {
  uint64_t before = sprof_code_previous(code, address);
  return sprof_code_kind(code, before) == SPROF_CALL ? before : SPROF_NO_ADDRESS;
}

bool sprof_code_runs_through(const sprof_code *code, uint64_t first, uint64_t last) {
  if (first > last || !sprof_code_length(code, first) || !sprof_code_length(code, last))
    return false;
  for (uint64_t at = first; at < last; at = sprof_code_next(code, at))
    if (sprof_code_kind(code, at) >= SPROF_JUMP)
      return false;
  return true;
}

/* The address is that of an instruction. */
static instruction decode_again(const sprof_code *code, uint64_t address) {
  ZydisDecoder decoder = new_decoder();
  return decode(code, &decoder, &code->pieces.items[pieces_up_to(code, address) - 1], address);
}

uint64_t sprof_code_target(const sprof_code *code, uint64_t address) {
  if (sprof_code_kind(code, address) <= SPROF_PLAIN)
    return SPROF_NO_ADDRESS;
  instruction found = decode_again(code, address);
  return found.direct ? address + found.distance : SPROF_NO_ADDRESS;
}

bool sprof_code_is_padding(const sprof_code *code, uint64_t address) {
  return sprof_code_kind(code, address) == SPROF_PLAIN && decode_again(code, address).padding;
}

/* Adds a piece for each symbol in the section. They are cut short later, at the next. */
static bool add_pieces(sprof_code *code, const sprof_elf *file, const Elf64_Shdr *section,
                       const sprof_code_symbols *symbols) {
  uint64_t end = section->sh_addr + section->sh_size;
  size_t i = section->sh_addr
                 ? SPROF_COUNT_UP_TO(symbols->items, symbols->count, key, section->sh_addr - 1)
                 : 0;
  for (; i < symbols->count && symbols->items[i].key < end; i++) {
    uint64_t start = symbols->items[i].key;
    const uint8_t *bytes = file->bytes.data + section->sh_offset + (start - section->sh_addr);
    sprof_code_piece *last =
        code->pieces.count ? &code->pieces.items[code->pieces.count - 1] : NULL;
    if (last && start <= last->start)
      continue;
    if (last)
      last->end = sprof_min(last->end, start);
    if (!SPROF_PUSH(code->pieces, (sprof_code_piece){start, end, {bytes, end - start}}))
      return false;
  }
  return true;
}

static bool list_symbols(sprof_code_symbols *list, const sprof_elf *file) {
  for (size_t i = 0; i < file->symbol_count; i++) {
    const Elf64_Sym *symbol = &file->symbols[i];
    const Elf64_Shdr *section = elf64_getshdr(elf_getscn(file->elf, symbol->st_shndx));
    if ((symbol->st_shndx == SHN_XINDEX || (section && section->sh_flags & SHF_EXECINSTR)) &&
        !SPROF_PUSH(*list, (sprof_pair){symbol->st_value, i}))
      return false;
  }
  return sprof_sort_pairs(list->items, list->count);
}

static bool list_pieces(sprof_code *code, const sprof_elf *file) {
  SPROF_ARRAY(sprof_pair) sections = {0};
  bool fits = true;
  for (Elf_Scn *section = NULL; fits && (section = elf_nextscn(file->elf, section));) {
    const Elf64_Shdr *header = elf64_getshdr(section);
    if (header->sh_flags & SHF_EXECINSTR && header->sh_type != SHT_NOBITS &&
        strcmp(sprof_elf_section_name(file->elf, section), ".plt") != 0)
      fits = SPROF_PUSH(sections, (sprof_pair){header->sh_addr, elf_ndxscn(section)});
  }
  fits = fits && sprof_sort_pairs(sections.items, sections.count);
  for (size_t i = 0; fits && i < sections.count; i++)
    fits = add_pieces(code, file, elf64_getshdr(elf_getscn(file->elf, sections.items[i].value)),
                      &code->symbols);
  free(sections.items);
  return fits;
}

sprof_error *sprof_code_init(sprof_code *code, const sprof_elf *file, const sprof_elf *symbols) {
  *code = (sprof_code){.machine = file->machine};
  if (!list_symbols(&code->symbols, symbols) || !list_pieces(code, file))
    return sprof_no_memory();
  if (!code->pieces.count)
    return NULL;
  uint64_t start = code->pieces.items[0].start;
  uint64_t size = code->pieces.items[code->pieces.count - 1].end - start;
  if (size >= UINT32_MAX)
    return sprof_fail(SPROF_ERROR_LIMIT, "its code is spread over 4 GiB of addresses or more");
  /* No huge pages, so that only those of code that ran are ever touched. */
  if (!(code->marks = calloc(size, 1)))
    return sprof_no_memory();
  code->start = start;
  code->size = size;
  return NULL;
}

void sprof_code_free(sprof_code *code) {
  free((void *)code->marks);
  free(code->pieces.items);
  free(code->symbols.items);
}
