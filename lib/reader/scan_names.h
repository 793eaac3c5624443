/* One pass over a name table or a symbol list, for the names of a module. */
#ifndef SPROF_READER_SCAN_NAMES_H
#define SPROF_READER_SCAN_NAMES_H

#include "reader/module.h"

/* Fills in the module's names, the count of names, the symbols, and how to fetch names. */
sprof_error *sprof_scan_names(sprof_finds *finds, const sprof_symbols *symbols);

#endif
