AC_INIT([count], [1])
AC_PROG_CC
AC_ARG_WITH([cuda], [], [CPPFLAGS="-I$withval/include" LDFLAGS="-L$withval/lib64/stubs -L$withval/lib"])
AC_CHECK_LIB([cuda], [cuInit], [], [AC_MSG_ERROR([no driver])])
AC_CHECK_LIB([cudart], [cudaGetDeviceProperties], [], [AC_MSG_ERROR([no runtime])])
AC_CHECK_LIB([nvidia-ml], [nvmlInit], [], [AC_MSG_ERROR([no NVML])])
AC_CHECK_LIB([cuda], [cuMadeUp], [AC_MSG_ERROR([any name links])])
AC_CONFIG_FILES([Makefile])
AC_OUTPUT
