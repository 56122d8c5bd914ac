/* While one thread loads cuDNN, another opens a plugin whose constructor makes a first call. */
#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <unistd.h>

size_t cudnnGetVersion(void);

static pthread_t opener;
static char* plugin;

static void* open_plugin(void* path) {
  return dlopen(path, RTLD_NOW);
}

void while_cudnn_loads(void) {
  pthread_create(&opener, NULL, open_plugin, plugin);
  usleep(200000);
}

int main(int count, char** words) {
  void* opened = NULL;
  alarm(20);
  plugin = words[count - 1];
  const size_t version = cudnnGetVersion();
  pthread_join(opener, &opened);
  printf("%zu %d\n", version, *(int*)dlsym(opened, "plugin_major"));
  return 0;
}
