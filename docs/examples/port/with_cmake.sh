#!/bin/sh
set -e
PATH="$PREFIX/bin:$PATH"

cuhitch toolkit root --cuda 12.0
cmake -B build -C root/settings.cmake
cmake --build build
