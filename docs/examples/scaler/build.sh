#!/bin/sh
set -e

gem unpack "$DIST"/cuhitch-*-x86_64-linux.gem --target vendor
rake
gem build scaler.gemspec
gem install --local --no-document scaler-*.gem
