/* Finding lines in a patch. */
#include "refresh/patch/patch.h"

uint32_t sprof_patch_seek(const sprof_patch *patch, uint32_t file, int side, uint32_t number) {
  sprof_range range = patch->files.items[file].shown[side];
  while (range.first < range.end) {
    uint32_t middle = range.first + ((range.end - range.first) / 2);
    if (sprof_patch_shown(patch, side, middle)->number[side] < number)
      range.first = middle + 1;
    else
      range.end = middle;
  }
  return range.first;
}

const sprof_patch_line *sprof_patch_line_at(const sprof_patch *patch, uint32_t file, int side,
                                            uint32_t number) {
  uint32_t position = sprof_patch_seek(patch, file, side, number);
  if (position == patch->files.items[file].shown[side].end)
    return NULL;
  const sprof_patch_line *line = sprof_patch_shown(patch, side, position);
  return line->number[side] == number ? line : NULL;
}

uint32_t sprof_patch_block_from(const sprof_patch *patch, uint32_t file, int side,
                                uint32_t number) {
  sprof_range range = patch->files.items[file].blocks;
  while (range.first < range.end) {
    uint32_t middle = range.first + ((range.end - range.first) / 2);
    if (patch->blocks.items[middle].end[side] <= number)
      range.first = middle + 1;
    else
      range.end = middle;
  }
  return range.first;
}

uint32_t sprof_patch_across(const sprof_patch *patch, uint32_t file, int side, uint32_t number) {
  const sprof_patch_file *in = &patch->files.items[file];
  uint32_t next = sprof_patch_block_from(patch, file, side, number);
  if (!in->path[!side] ||
      (next < in->blocks.end && patch->blocks.items[next].start[side] <= number))
    return 0;
  if (next == in->blocks.first)
    return number;
  const sprof_block *before = &patch->blocks.items[next - 1];
  return number - before->end[side] + before->end[!side];
}
