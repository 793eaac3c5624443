/* The symbols of a described module. */
#include "base/error.h"

#include <sampleprof/module.h>

sprof_error *sprof_symbols_add_module(sprof_symbols *symbols, const sprof_module *module) {
  for (uint32_t i = 0; i < module->function_count; i++) {
    const sprof_module_function *function = &module->functions[i];
    sprof_symbol symbol = {function->name, (void *)function, function->policy, function->flags};
    SPROF_TRY(sprof_symbols_add(symbols, &symbol));
  }
  return NULL;
}
