#!/bin/sh
set -e

gem install --local --no-document "$DIST"/cuhitch-*-x86_64-linux.gem
ruby -rcuhitch -e 'Cuhitch.compile(File.read("twice.cu"), arch: "all").save("lib/doubler.fatbin")'
gem build doubler.gemspec
gem install --local --no-document doubler-*.gem
