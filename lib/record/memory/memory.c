/* The pages of another process that a burst has touched. */
#include "record/memory/memory.h"

#include <assert.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

static_assert(SPROF_MEMORY_PAGES <= UINT8_MAX && SPROF_MEMORY_PAGES < SPROF_MEMORY_SLOTS,
              "a slot holds any index, and some slot is always empty");

bool sprof_memory_peek(pid_t tid, uint64_t address, void *bytes, size_t size) {
  struct iovec ours = {bytes, size};
  struct iovec theirs = {(void *)address, size}; /* NOLINT(performance-no-int-to-ptr) */
  return process_vm_readv(tid, &ours, 1, &theirs, 1, 0) == (ssize_t)size;
}

bool sprof_memory_poke(pid_t tid, uint64_t address, const void *bytes, size_t size) {
  struct iovec ours = {(void *)bytes, size};
  struct iovec theirs = {(void *)address, size}; /* NOLINT(performance-no-int-to-ptr) */
  return process_vm_writev(tid, &ours, 1, &theirs, 1, 0) == (ssize_t)size;
}

/* The kernel's clocks lie just below the vDSO. No other process may read those pages, but ours hold
 * the same. The kernel does the copying, since some of them fault. */
static bool fetch_clocks(const sprof_memory *memory, uint64_t address, uint8_t *page) {
  enum { CLOCK_PAGES = 8 };
  uint64_t distance = memory->vdso - address;
  if (address >= memory->vdso || distance / SPROF_PAGE_SIZE > CLOCK_PAGES)
    return false;
  /* NOLINTNEXTLINE(performance-no-int-to-ptr) */
  const void *ours = (const void *)(getauxval(AT_SYSINFO_EHDR) - distance);
  struct iovec from = {(void *)ours, SPROF_PAGE_SIZE}, to = {page, SPROF_PAGE_SIZE};
  return syscall(SYS_process_vm_writev, getpid(), &from, 1L, &to, 1L, 0L) == SPROF_PAGE_SIZE;
}

static bool fetch(const sprof_memory *memory, uint64_t address, uint8_t *page) {
  return sprof_memory_peek(memory->tid, address, page, SPROF_PAGE_SIZE) ||
         fetch_clocks(memory, address, page);
}

void sprof_memory_reset(sprof_memory *memory, pid_t tid, uint64_t vdso) {
  memory->vdso = vdso;
  memory->tid = tid;
  memory->code_version++;
  memory->page_count = 0;
  memset(memory->slots, 0, sizeof memory->slots);
}

static sprof_kept_page *kept_for(sprof_memory *memory, uint64_t number) {
  return &memory->kept[number % SPROF_MEMORY_KEPT_PAGES];
}

static int add_page(sprof_memory *memory, uint64_t number, size_t slot) {
  uint32_t page = memory->page_count;
  if (page == SPROF_MEMORY_PAGES)
    return -1;
  const sprof_kept_page *kept = kept_for(memory, number);
  memory->is_recalled[page] = number && kept->number == number;
  if (memory->is_recalled[page])
    memcpy(memory->pages[page], kept->bytes, SPROF_PAGE_SIZE);
  else if (!fetch(memory, number * SPROF_PAGE_SIZE, memory->pages[page]))
    return -1;
  memory->numbers[page] = number;
  memory->holds_code[page] = false;
  memory->slots[slot] = (uint8_t)++memory->page_count;
  return (int)page;
}

/* Its index in the copy, or -1. */
static inline int page_of(sprof_memory *memory, uint64_t address) {
  uint64_t number = address / SPROF_PAGE_SIZE;
  size_t slot = number % SPROF_MEMORY_SLOTS;
  for (; memory->slots[slot]; slot = (slot + 1) % SPROF_MEMORY_SLOTS) {
    if (memory->numbers[memory->slots[slot] - 1] == number)
      return memory->slots[slot] - 1;
  }
  return add_page(memory, number, slot);
}

static size_t part_in_page(uint64_t address, size_t size) {
  size_t room = SPROF_PAGE_SIZE - address % SPROF_PAGE_SIZE;
  return size < room ? size : room;
}

/* Nearly all operands have one of these sizes, which need no call. */
static inline void copy(void *to, const void *from, size_t size) {
  if (size == 8)
    memcpy(to, from, 8);
  else if (size == 4)
    memcpy(to, from, 4);
  else if (size == 16)
    memcpy(to, from, 16);
  else
    memcpy(to, from, size);
}

bool sprof_memory_load(sprof_memory *memory, uint64_t address, void *bytes, size_t size) {
  for (size_t done = 0, part; done < size; done += part, address += part) {
    int page = page_of(memory, address);
    if (page < 0)
      return false;
    part = part_in_page(address, size - done);
    copy((uint8_t *)bytes + done, &memory->pages[page][address % SPROF_PAGE_SIZE], part);
  }
  return true;
}

bool sprof_memory_store(sprof_memory *memory, uint64_t address, const void *bytes, size_t size) {
  for (size_t done = 0, part; done < size; done += part, address += part) {
    int page = page_of(memory, address);
    if (page < 0)
      return false;
    memory->code_version += memory->holds_code[page];
    part = part_in_page(address, size - done);
    copy(&memory->pages[page][address % SPROF_PAGE_SIZE], (const uint8_t *)bytes + done, part);
  }
  return true;
}

size_t sprof_memory_load_code(sprof_memory *memory, uint64_t address, uint8_t *bytes, size_t size) {
  size_t done = 0;
  for (size_t part; done < size; done += part, address += part) {
    int page = page_of(memory, address);
    if (page < 0)
      break;
    memory->holds_code[page] = true;
    part = part_in_page(address, size - done);
    copy(bytes + done, &memory->pages[page][address % SPROF_PAGE_SIZE], part);
  }
  return done;
}

static bool is_as_recalled(sprof_memory *memory) {
  uint8_t now[SPROF_PAGE_SIZE];
  for (size_t i = 0; i < memory->page_count; i++) {
    if (memory->is_recalled[i] &&
        (!fetch(memory, memory->numbers[i] * SPROF_PAGE_SIZE, now) ||
         memcmp(now, kept_for(memory, memory->numbers[i])->bytes, sizeof now) != 0))
      return false;
  }
  return true;
}

static void keep_code(sprof_memory *memory) {
  for (size_t i = 0; i < memory->page_count; i++) {
    if (memory->holds_code[i] && !memory->is_recalled[i]) {
      sprof_kept_page *kept = kept_for(memory, memory->numbers[i]);
      kept->number = memory->numbers[i];
      memcpy(kept->bytes, memory->pages[i], SPROF_PAGE_SIZE);
    }
  }
}

bool sprof_memory_confirm(sprof_memory *memory) {
  /* Code that changes all the time loses only one sample in this many. */
  enum { COPIES_AFTER_A_CHANGE = 100 };
  if (!memory->page_count)
    return true;
  bool holds = is_as_recalled(memory);
  if (!holds) {
    for (size_t i = 0; i < SPROF_MEMORY_KEPT_PAGES; i++)
      memory->kept[i].number = 0;
    memory->copies_to_skip = COPIES_AFTER_A_CHANGE;
  } else if (memory->copies_to_skip) {
    memory->copies_to_skip--;
  } else {
    keep_code(memory);
  }
  sprof_memory_reset(memory, memory->tid, memory->vdso);
  return holds;
}
