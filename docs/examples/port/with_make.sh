#!/bin/sh
set -e
PATH="$PREFIX/bin:$PATH"

cuhitch toolkit root --cuda 12.0
make CUDA_DIR=root

mkdir -p app
cp dot root/lib64/libcuhitch.so.1 app
rm -r root
