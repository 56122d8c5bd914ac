#!/bin/sh
set -e

cmake -B build -DCMAKE_MODULE_PATH="$PREFIX/lib/cmake/cuhitch/modules" \
  -DCUHITCH_SOURCE_VERSION=12000
cmake --build build
