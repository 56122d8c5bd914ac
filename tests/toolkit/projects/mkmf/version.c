#include <stdio.h>

int ncclGetVersion(int*);

void Init_version(void) {
  int version = 0;
  printf("%d\n", ncclGetVersion(&version));
}
