/* Preloaded, it leads the command's search of /usr to the folder in OTHER_SYSTEM. */
#include <dlfcn.h>
#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef int glob_function(const char*, int, int (*)(const char*, int), glob_t*);

int glob(const char* pattern, int flags, int (*on_error)(const char*, int), glob_t* found) {
  static const char usr[] = "/\\u\\s\\r/lib";
  char moved[4096];
  const int is_systems = strncmp(pattern, usr, strlen(usr)) == 0;
  snprintf(moved, sizeof moved, "%s%s", is_systems ? getenv("OTHER_SYSTEM") : "", pattern);
  return ((glob_function*)dlsym(RTLD_NEXT, "glob64"))(moved, flags, on_error, found);
}
