# frozen_string_literal: true

Gem::Specification.new do |spec|
  spec.name = "doubler"
  spec.version = "0.1.0"
  spec.summary = "Doubles numbers on the GPU"
  spec.authors = ["The cuhitch contributors"]
  spec.required_ruby_version = ">= 3.1"
  spec.files = Dir["{ext,lib}/**/*"]
  spec.extensions = ["ext/extconf.rb"]
  spec.add_dependency "cuhitch", "~> 1.0"
end
