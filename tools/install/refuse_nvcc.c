/* Beside code from nvcc, the mirror would make a second runtime and a second layout of its structs.
 * All such code calls __cudaRegisterFatBinary, and the mirror's link flags send that call here. The
 * link then fails, and the name of the missing symbol is the message. Being hidden, that symbol
 * fails the link of a shared library too. */
#define REASON                                                                                   \
  "\"code from nvcc cannot be linked with cuhitch-cuda: build with `cuhitch toolkit DIR --from " \
  "TOOLKIT`\""

/* clang-format off */
__asm__(".pushsection .data\n"
        ".globl __wrap___cudaRegisterFatBinary\n"
        ".hidden __wrap___cudaRegisterFatBinary, " REASON "\n"
        "__wrap___cudaRegisterFatBinary: .quad " REASON "\n"
        ".popsection");
/* clang-format on */
