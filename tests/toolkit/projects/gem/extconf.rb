# frozen_string_literal: true

require "cuhitch/mkmf"

have_library("cuda", "cuInit") or abort
create_makefile("probe")
