/* The spellings under which a module's symbols may appear in a profile. */
#ifndef SPROF_CANON_SYMBOLS_H
#define SPROF_CANON_SYMBOLS_H

#include "canon/names.h"

/* Every distinct original name, canonical name and alias, in no order. */
sprof_strings sprof_symbols_forms(const sprof_symbols *symbols);
/* The place of a spelling among them, or SPROF_NONE. */
uint32_t sprof_symbols_find_form(const sprof_symbols *symbols, sprof_span spelling);
/* Whether a symbol is known by its GUID alone. Only hashing every name could find it. */
bool sprof_symbols_have_guids(const sprof_symbols *symbols);

/* Whether a load takes the functions of this form: a canonical name or an alias, or for the
 * compiler also an original name or one cut under SPROF_POLICY_SELECTED. */
bool sprof_symbols_wants(const sprof_symbols *symbols, uint32_t form, bool keep_uniq,
                         bool for_compiler);

/* Whether the name stands for exactly one symbol, which has a body. `symbols` may be NULL. */
bool sprof_symbols_define(const sprof_symbols *symbols, sprof_name name, bool keep_uniq);

#endif
