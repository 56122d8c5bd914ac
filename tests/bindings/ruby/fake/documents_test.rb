# frozen_string_literal: true

require "rbs"

# What is written about the gem must be true of it.
class DocumentsTest < TestCase
  only_once

  # Public only because the gem's classes, or Ruby itself, call them.
  UNDECLARED = %i[new inspect to_s eql? hash constants const_defined?
                  const_missing method_missing].freeze
  FLAT = Cuhitch.const_get(:Built)::Flat
  REQUIRED_CALLS = 68

  def test_the_signatures_declare_exactly_the_public_methods
    root = RBS::Parser.parse_signature(File.read("#{ROOT}/src/bindings/ruby/sig/cuhitch.rbs"))
    root = root.flatten.grep(RBS::AST::Declarations::Module).first
    owners = { Cuhitch => root }
    root.members.each do |member|
      next unless member.class.name.match?(/Declarations::(Class|Module)\z/)

      owners[Cuhitch.const_get(member.name.name)] = member
    end
    names = owners.values.drop(1).map { _1.name.name }
    assert_equal Cuhitch.constants.sort - [:VERSION], names.sort
    owners.each do |owner, declaration|
      assert_equal offered(owner), declared(declaration), owner unless owner <= Struct
    end
  end

  def test_each_replacement_exists
    rows = File.read("#{ROOT}/docs/replacing-a-cuda-layer.md").scan(/^\| (`(?:cu|nvrtc).*) \|$/)
    calls, flat, ruby = rows.map { |(row)| row.split(" | ").map { _1.scan(/`([^`]+)`/).flatten } }
                            .transpose.map(&:flatten)
    assert_equal REQUIRED_CALLS, calls.uniq.size
    assert_empty(calls.reject { |name| Raw.respond_to?(name) })
    assert_empty(flat.reject { FLAT::FUNCTIONS.key?(_1.to_sym) || FLAT::CONSTANTS.key?(_1.to_sym) })
    assert_empty(ruby.reject { |usage| exists?(usage) })
  end

  private

  def offered(owner)
    copies = owner == Buffer ? Cuhitch.const_get(:Copies).public_instance_methods : []
    own = owner.singleton_methods(false) + owner.public_instance_methods(false)
    (own + copies - UNDECLARED - Raw.functions).grep_v(/\A_/).sort
  end

  def declared(declaration)
    methods = declaration.members.select { _1.class.name.match?(/MethodDefinition|AttrReader/) }
    (methods.map(&:name) - UNDECLARED - [:initialize]).sort
  end

  # "Buffer.new(size, stream:)" or "Buffer#write": the method exists, and has those keywords.
  def exists?(usage)
    name, mark, method = usage.match(/\A(\w+)([.#])([\w?!=]+)/).captures
    owner = name == "Cuhitch" ? Cuhitch : Cuhitch.const_get(name)
    unless mark == "#" ? owner.public_method_defined?(method) : owner.respond_to?(method)
      return false
    end

    if method == "new"
      method = "initialize"
      mark = "#"
    end
    found = mark == "#" ? owner.instance_method(method) : owner.method(method)
    (usage.scan(/(\w+):/).flatten.map(&:to_sym) - found.parameters.map(&:last)).empty?
  end
end
