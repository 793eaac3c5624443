/* Changing every count or every name of a function. */
#include "model/function/function.h"

static uint64_t scaled(uint64_t count, sprof_ratio factor, bool *overflowed) {
  sprof_u128 product = (sprof_u128)count * factor.numerator;
  if (factor.denominator > 1)
    product = (product + factor.denominator / 2) / factor.denominator;
  *overflowed |= product > UINT64_MAX;
  return product > UINT64_MAX ? UINT64_MAX : (uint64_t)product;
}

sprof_error *sprof_function_scale(sprof_function *function, sprof_ratio factor) {
  bool *overflowed = &function->overflowed;
  function->head = scaled(function->head, factor, overflowed);
  for (size_t i = 0; i < function->frames.count; i++)
    function->frames.items[i].total = scaled(function->frames.items[i].total, factor, overflowed);
  for (size_t i = 0; i < function->lines.count; i++)
    function->lines.items[i].count = scaled(function->lines.items[i].count, factor, overflowed);
  for (size_t i = 0; i < function->targets.count; i++)
    function->targets.items[i].count = scaled(function->targets.items[i].count, factor, overflowed);
  for (size_t i = 0; i < function->vtables.count; i++)
    function->vtables.items[i].count = scaled(function->vtables.items[i].count, factor, overflowed);
  /* Counts that have become equal change the order of targets. */
  return sprof_function_tidy(function, (sprof_rules){0}, NULL);
}

void sprof_function_map_names(sprof_function *function, const uint32_t *map) {
  for (size_t i = 0; i < function->frames.count; i++)
    function->frames.items[i].name = map[function->frames.items[i].name];
  for (size_t i = 0; i < function->targets.count; i++)
    function->targets.items[i].name = map[function->targets.items[i].name];
  for (size_t i = 0; i < function->vtables.count; i++)
    function->vtables.items[i].name = map[function->vtables.items[i].name];
}

sprof_error *sprof_function_rename(sprof_function *function, const uint32_t *map) {
  sprof_function_map_names(function, map);
  return sprof_function_tidy(function, (sprof_rules){0}, NULL);
}
