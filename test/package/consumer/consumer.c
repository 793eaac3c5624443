/* Prints a profile's hottest function. It is valid as C and as C++. */
#include <sampleprof/sampleprof.h>

#include <stdio.h>

int main(int argc, char **argv) {
  sprof_profile *profile = NULL;
  if (argc != 2 || sprof_profile_open(argv[1], NULL, NULL, &profile))
    return 1;
  sprof_name name = sprof_profile_function_name(profile, 0);
  printf("%.*s\n", (int)name.size, name.text);
  sprof_profile_release(profile);
  return 0;
}
