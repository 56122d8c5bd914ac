int cusparseGetProperty(int, int*);

int plugin_major;

__attribute__((constructor)) static void ask(void) {
  cusparseGetProperty(0, &plugin_major);
}
