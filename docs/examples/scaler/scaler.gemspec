# frozen_string_literal: true

Gem::Specification.new do |spec|
  spec.name = "scaler"
  spec.version = "0.1.0"
  spec.summary = "A gem that carries cuhitch inside itself"
  spec.authors = ["The cuhitch contributors"]
  spec.required_ruby_version = ">= 3.1"

  spec.platform = "x86_64-linux"
  spec.files = Dir["{lib,vendor}/**/*"]
  spec.require_paths = ["lib", *Dir["vendor/cuhitch-*/lib"]]
  spec.add_dependency "ffi", "~> 1.15"
end
