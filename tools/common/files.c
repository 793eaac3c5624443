/* Getting ready to write an output. */
#include "cli.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>

sprof_error *cli_make_folders(char *path) {
  sprof_error *error = NULL;
  for (char *slash = path; !error && *slash && (slash = strchr(slash + 1, '/'));) {
    *slash = 0;
    if (mkdir(path, 0777) != 0 && errno != EEXIST)
      error = cli_error(SPROF_ERROR_IO, "%s: cannot create: %s", path, strerror(errno));
    *slash = '/';
  }
  return error;
}

bool cli_would_replace(const char *output, const char *input) {
  struct stat written, read;
  return input && stat(output, &written) == 0 && S_ISREG(written.st_mode) &&
         stat(input, &read) == 0 && read.st_ino == written.st_ino && read.st_dev == written.st_dev;
}

sprof_error *cli_check_output(const char *output, const char *const *inputs, size_t count) {
  for (size_t i = 0; i < count && strcmp(output, "-") != 0; i++)
    if (cli_would_replace(output, inputs[i]))
      return cli_error(SPROF_ERROR_ARGUMENT, "%s: the output is also an input, which would be lost",
                       output);
  return NULL;
}
