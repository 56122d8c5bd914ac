# frozen_string_literal: true

# RubyGems runs this, then `make install`. The Makefile only leads back to build.rb, since the
# library is built with Meson, and only the optional extension needs Ruby's headers.
require "rbconfig"

File.write("Makefile", <<~MAKEFILE)
  sitearchdir = #{RbConfig::CONFIG.fetch("sitearchdir")}

  all clean:

  install:
  \t"#{RbConfig.ruby}" build.rb "$(sitearchdir)"
MAKEFILE
