# frozen_string_literal: true

# As if Ruby had come with the system that holds NCCL.
RbConfig::MAKEFILE_CONFIG["archlibdir"] = ENV.fetch("SYSTEM_LIBRARIES")
require "mkmf"

abort "no NCCL" unless have_library("nccl", "ncclGetVersion")
create_makefile("version")
