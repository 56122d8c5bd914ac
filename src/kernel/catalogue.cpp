#include "kernel/catalogue.hpp"

#include <algorithm>

#include "image/elf.hpp"
#include "image/mangling.hpp"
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

std::string label(const Catalogue& catalogue, const std::string& symbol) {
  const auto named = std::ranges::find(catalogue.names, symbol, &LoweredName::symbol);
  if (named != catalogue.names.end()) return named->expression;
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
  for (const LoweredName& each : names) {
    if (without_ampersand(each.expression) == without_ampersand(name)) return each.symbol;
  }
  return std::string(name);
}

SignatureSources Catalogue::signature_sources(std::string_view symbol) const {
  SignatureSources sources;
  sources.cubin = signature_in(contents.binary_kernels, symbol);
  sources.ptx = signature_in(contents.source_kernels, symbol);
  const auto typed = std::ranges::find(kernel_types, symbol, &KernelType::symbol);
  if (typed != kernel_types.end()) sources.mangled = mangled_type_parameters(typed->mangled);
  if (!sources.mangled) sources.mangled = mangled_parameters(symbol);
  return sources;
}

Failure Catalogue::no_such_kernel(std::string_view name, std::vector<std::string> more) const {
  // A linker may drop kernels that its input had.
  const bool has_binary = !contents.binary_kernels.empty();
  for (const KernelEntry& kernel : has_binary ? contents.binary_kernels : contents.source_kernels) {
    more.push_back(kernel.symbol);
  }
  // The compiler layer's own kernels, which carry the types of the others.
  std::erase_if(more, [&](const std::string& symbol) {
    return std::ranges::find(kernel_types, symbol, &KernelType::mangled) != kernel_types.end();
  });
  return not_found(*this, "kernel", name, std::move(more),
                   "C++ names are mangled: declare the kernel extern \"C\", or give its name "
                   "among the names to compile, which also instantiates a template");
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

Result<Catalogue> catalogue_of(const Program& program) {
  const DeviceCode& code = program.code;
  Catalogue catalogue{{}, code.names, code.kernel_types};
  if (!code.cubin.empty()) HITCH_TRY(read_cubin(code.cubin, catalogue.contents));
  if (!code.ptx.empty()) HITCH_TRY(read_ptx(code.ptx, catalogue.contents));
  for (const std::string& ptx : program.input_ptx) HITCH_TRY(read_ptx(ptx, catalogue.contents));
  return catalogue;
}

}  // namespace hitch
