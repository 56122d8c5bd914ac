#!/bin/sh
set -e

export PKG_CONFIG_PATH="$PREFIX/lib/pkgconfig"
make CFLAGS="$(pkg-config --cflags cuhitch-cuda) -DCUHITCH_SOURCE_VERSION=12000" \
  LDFLAGS="$(pkg-config --libs cuhitch-cuda) -Wl,-rpath,'\$\$ORIGIN/lib'"

mkdir -p app/lib
cp dot app
cp "$PREFIX/lib/libcuhitch.so.1" app/lib
