#include "kernel/catalogue.hpp"

#include <algorithm>
#include <set>

#include "image/elf.hpp"
#include "image/mangling.hpp"
#include "image/note.hpp"
#include "image/ptx.hpp"

namespace hitch {
namespace {

constexpr std::size_t max_listed = 40;

std::string_view without_ampersand(std::string_view name) {
  return name.substr(name.starts_with('&') ? 1 : 0);
}

std::optional<Signature> signature_in(const std::vector<KernelEntry>& kernels,
                                      std::string_view symbol) {
  const auto found = std::ranges::find(kernels, symbol, &KernelEntry::symbol);
  return found != kernels.end() ? found->signature : std::nullopt;
}

// "ns::scale<float>" and "scale" are both "scale".
std::string_view last_identifier(std::string_view name) {
  name = without_ampersand(name.substr(0, name.find_first_of("<(")));
  return name.substr(name.rfind(':') + 1);
}

// A linker may drop kernels that its input had.
std::vector<std::string> kernel_symbols(const Contents& contents) {
  std::vector<std::string> symbols;
  const bool has_binary = !contents.binary_kernels.empty();
  for (const KernelEntry& kernel : has_binary ? contents.binary_kernels : contents.source_kernels) {
    symbols.push_back(kernel.symbol);
  }
  return symbols;
}

// Those that have this name in the source. A full name wins over one within a namespace.
std::set<std::string> symbols_named(const std::string& name,
                                    const std::vector<std::string>& symbols) {
  std::set<std::string> whole;
  std::set<std::string> within;
  for (const std::string& symbol : symbols) {
    const std::string plain = unmangled_name(symbol);
    if (plain == name && !plain.empty()) whole.insert(symbol);
    if (plain.ends_with("::" + name)) within.insert(symbol);
  }
  return whole.empty() ? within : whole;
}

std::string label(const Catalogue& catalogue, const std::string& symbol) {
  const auto& names = catalogue.contents.names;
  const auto named = std::ranges::find(names, symbol, &LoweredName::symbol);
  if (named != names.end()) return named->expression;
  const std::string plain = unmangled_name(symbol);
  return plain.empty() ? symbol : concat(symbol, " (", plain, ")");
}

std::string list_symbols(const Catalogue& catalogue, std::string_view name,
                         std::vector<std::string> symbols) {
  // What the user most likely meant goes first, so that a long list does not hide it.
  std::vector<std::string> labels;
  std::ranges::sort(symbols);
  symbols.erase(std::unique(symbols.begin(), symbols.end()), symbols.end());
  for (const bool likely : {true, false}) {
    for (const std::string& symbol : symbols) {
      const bool is_alike = last_identifier(unmangled_name(symbol)) == last_identifier(name);
      if (is_alike == likely) labels.push_back(label(catalogue, symbol));
    }
  }
  std::string text;
  for (std::size_t index = 0; index < std::min(labels.size(), max_listed); ++index) {
    text += concat(index == 0 ? "" : ", ", labels[index]);
  }
  if (labels.size() > max_listed) text += concat(" and ", labels.size() - max_listed, " more");
  return text;
}

Failure not_found(const Catalogue& catalogue, const char* what, std::string_view name,
                  std::vector<std::string> symbols, const char* hint) {
  std::string listing = list_symbols(catalogue, name, std::move(symbols));
  if (listing.empty()) {
    listing =
        catalogue.contents.is_partial ? "names that cannot be listed, being compressed" : "none";
  }
  return fail(CUHITCH_ERROR_NAME_NOT_FOUND,
              valid_utf8(concat("the module has no ", what, " \"", name, "\"; it has ", listing,
                                ". ", hint)));
}

}  // namespace

std::string Catalogue::symbol_for(std::string_view name) const {
  const std::string wanted = compact_name(name);
  for (const LoweredName& each : contents.names) {
    if (compact_name(each.expression) == wanted) return each.symbol;
  }
  std::vector<std::string> symbols = kernel_symbols(contents);
  symbols.insert(symbols.end(), contents.globals.begin(), contents.globals.end());
  if (std::ranges::count(symbols, name) != 0) return std::string(name);
  const std::set<std::string> named = symbols_named(wanted, symbols);
  return named.size() == 1 ? *named.begin() : std::string(name);
}

SignatureSources Catalogue::signature_sources(std::string_view symbol) const {
  SignatureSources sources;
  sources.cubin = signature_in(contents.binary_kernels, symbol);
  sources.ptx = signature_in(contents.source_kernels, symbol);
  const auto& kernel_types = contents.kernel_types;
  const auto typed = std::ranges::find(kernel_types, symbol, &KernelType::symbol);
  if (typed != kernel_types.end()) sources.mangled = mangled_type_parameters(typed->mangled);
  if (!sources.mangled) sources.mangled = mangled_parameters(symbol);
  const auto viewed = std::ranges::find(contents.views, symbol, &KernelViews::symbol);
  if (viewed != contents.views.end()) sources.views = viewed->numbers;
  return sources;
}

Failure Catalogue::no_such_kernel(std::string_view name) const {
  const std::vector<std::string> symbols = kernel_symbols(contents);
  return not_found(*this, "kernel", name, symbols,
                   symbols_named(compact_name(name), symbols).size() > 1
                       ? "Several kernels have that name, so use one of these"
                       : "To instantiate a template, give it among the names to compile");
}

Failure Catalogue::no_such_global(std::string_view name) const {
  std::vector<std::string> symbols = contents.globals;
  // The compiler's strings and tables, and the variables of functions.
  std::erase_if(symbols, [](const std::string& symbol) {
    return symbol.starts_with('$') || symbol.starts_with('.') || symbol.starts_with("__") ||
           symbol.starts_with("_ZZ");
  });
  return not_found(*this, "global", name, std::move(symbols),
                   "A name in a namespace is mangled: give it, as \"&ns::name\", among the names "
                   "to compile");
}

Result<Catalogue> catalogue_of(const DeviceCode& code) {
  Catalogue catalogue;
  if (!code.cubin.empty()) HITCH_TRY(read_cubin(code.cubin, catalogue.contents));
  if (!code.ptx.empty()) HITCH_TRY(read_ptx(code.ptx, catalogue.contents));
  add_noted(code, catalogue.contents);
  return catalogue;
}

Result<Signature> signature_in_program(const Program& program, std::string_view name) {
  Result<Signature> found =
      fail(CUHITCH_ERROR_INVALID_STATE, "the program was compiled with -dlto; link it first");
  for (const DeviceCode& code : program.codes) {
    if (!code.lto.empty()) break;
    HITCH_LET(catalogue, catalogue_of(code));
    if (auto signature = combine(catalogue.signature_sources(catalogue.symbol_for(name)))) {
      return std::move(*signature);
    }
    found = catalogue.no_such_kernel(name);
  }
  return found;
}

}  // namespace hitch
