#!/bin/sh
set -e
PATH="$PREFIX/bin:$PATH"

cuhitch toolkit root --cuda 12.0
cmake -B build -DCUDAToolkit_ROOT="$PWD/root"
cmake --build build
