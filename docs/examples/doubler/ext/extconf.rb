# frozen_string_literal: true

require "cuhitch/mkmf"

create_makefile("doubler/native")
