# frozen_string_literal: true

# Prints the gem's public names, in the form that promises.py describes.
require "cuhitch"

OURS = %r{/lib/cuhitch[./]}
WORDS = { req: "_/", opt: "_/?", keyreq: "NAME:", key: "NAME:?", rest: "*", keyrest: "**" }.freeze

def show(name, method)
  words = method.parameters.filter_map { |kind, word| WORDS[kind]&.sub("NAME", word.to_s) }
  puts "#{name}(#{words.join(" ")})"
end

def show_methods(prefix, holder)
  # Raw's own functions are generated from what the lock holds.
  (holder.public_instance_methods.grep_v(/\A_/) - Cuhitch::Raw.functions).each do |name|
    method = holder.instance_method(name)
    is_member = method.owner == holder && !holder.singleton_class?
    show("#{prefix}#{name}", method) if is_member || method.source_location&.first&.match?(OURS)
  end
end

def show_class(type)
  type.ancestors.grep(Class).drop(1).each { |base| puts "#{type} < #{base}" }
  show("#{type}#initialize", type.instance_method(:initialize)) if type.respond_to?(:new)
end

def show_module(space)
  show_methods("#{space}.", space.singleton_class)
  show_methods("#{space}#", space)
  show_class(space) if space.is_a?(Class)
  # The constants of Raw are generated from what the lock holds.
  show_constants(space) unless space == Cuhitch::Raw
end

def show_constants(space)
  space.constants(false).each do |name|
    puts "#{space}::#{name}"
    value = space.const_get(name)
    show_module(value) if value.is_a?(Module) && value.name == "#{space}::#{name}"
  end
end

show_module(Cuhitch)
