#include "reader/reader.h"
sprof_error *sprof_read_module(sprof_reader *reader, const sprof_selection *selection,
                               sprof_profile **out) {
  (void)reader;
  (void)selection;
  *out = NULL;
  return NULL;
}
