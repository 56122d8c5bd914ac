/* Becomes the object file and the library that the checks of images are tried on. */
int host_member(void);

int host_member(void) {
  return 1;
}
