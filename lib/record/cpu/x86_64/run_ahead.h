/* What the tests may see of a run-ahead, to hold it equal to the thread itself. */
#ifndef SPROF_RECORD_CPU_X86_64_RUN_AHEAD_H
#define SPROF_RECORD_CPU_X86_64_RUN_AHEAD_H

#include "record/cpu/cpu.h"
#include "record/cpu/x86_64/registers.h"

/* The copy's registers at the end of the latest burst, apart from `floating`. */
const sprof_x86_registers *sprof_x86_registers_ahead(const sprof_cpu *cpu);

#endif
