/* One pass over a name table or a symbol list, for the names of a module. */
#ifndef SPROF_READER_MODULE_NAME_FILTER_H
#define SPROF_READER_MODULE_NAME_FILTER_H

#include "reader/module/module.h"

/* Fills in the module's names, the count of names, the symbols, and how to fetch names. */
sprof_error *sprof_scan_names(sprof_finds *finds, const sprof_symbols *symbols);

#endif
