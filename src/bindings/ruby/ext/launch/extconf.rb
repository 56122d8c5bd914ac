# frozen_string_literal: true

# Cuhitch::Extension runs this, with the folder of the gem's headers.
require "mkmf"

$INCFLAGS += " -I#{ARGV.fetch(0).quote}" # rubocop:disable Style/GlobalVars
create_makefile("launch")
