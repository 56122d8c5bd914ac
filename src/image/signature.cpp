#include "image/signature.hpp"

#include <algorithm>

#include "image/views.hpp"
#include "status/text.hpp"

namespace hitch {
namespace {

// True if `detail` says the same as `known`, or says it more exactly.
bool agrees(const Parameter& known, const Parameter& detail) {
  if (detail.size != 0 && detail.size != known.size) return false;
  const bool is_integer = detail.kind == CUHITCH_PARAMETER_SIGNED ||
                          detail.kind == CUHITCH_PARAMETER_UNSIGNED ||
                          detail.kind == CUHITCH_PARAMETER_INTEGER;
  if (is_integer && known.size > 8) return false;
  if (detail.kind == known.kind || detail.kind == CUHITCH_PARAMETER_UNKNOWN) return true;
  switch (known.kind) {
    case CUHITCH_PARAMETER_UNKNOWN:
      return true;
    case CUHITCH_PARAMETER_INTEGER:
      return is_integer || detail.kind == CUHITCH_PARAMETER_BOOL ||
             detail.kind == CUHITCH_PARAMETER_POINTER;
    case CUHITCH_PARAMETER_STRUCT:
      if (is_view(detail)) return true;
      // __half and __nv_bfloat16 are classes.
      return known.size == 2 &&
             (detail.kind == CUHITCH_PARAMETER_FLOAT || detail.kind == CUHITCH_PARAMETER_BFLOAT16);
    default:
      return false;
  }
}

void refine(Signature& known, const std::optional<Signature>& details) {
  if (!details || !std::ranges::equal(known, *details, agrees)) return;
  for (std::size_t index = 0; index < known.size(); ++index) {
    const std::int32_t kind = (*details)[index].kind;
    if (kind != CUHITCH_PARAMETER_UNKNOWN) known[index].kind = kind;
    known[index].pointee = (*details)[index].pointee;
  }
}

}  // namespace

std::optional<Signature> combine(const SignatureSources& sources) {
  std::optional<Signature> signature = sources.driver;
  if (!signature) signature = sources.cubin;
  if (!signature) signature = sources.ptx;
  if (!signature) return std::nullopt;
  refine(*signature, sources.ptx);
  refine(*signature, sources.mangled);
  apply_views(sources.views, *signature);
  return signature;
}

std::string describe(const Parameter& parameter) {
  const std::uint32_t bits = parameter.size * 8;
  switch (parameter.kind) {
    case CUHITCH_PARAMETER_SIGNED:
      return concat("int", bits);
    case CUHITCH_PARAMETER_UNSIGNED:
      return concat("uint", bits);
    case CUHITCH_PARAMETER_INTEGER:
      return concat(bits, "-bit integer", bits == 64 ? " or pointer" : "");
    case CUHITCH_PARAMETER_BOOL:
      return "bool";
    case CUHITCH_PARAMETER_FLOAT:
      return concat("float", bits);
    case CUHITCH_PARAMETER_BFLOAT16:
      return "bfloat16";
    case CUHITCH_PARAMETER_POINTER:
      return "pointer";
    case CUHITCH_PARAMETER_STRUCT:
      return concat(parameter.size, "-byte struct");
    case CUHITCH_PARAMETER_SPAN:
      return "span";
    case CUHITCH_PARAMETER_MDSPAN:
      return "mdspan";
    default:
      return concat(parameter.size, "-byte value of unknown type");
  }
}

std::string describe(const Signature& signature) {
  std::string text;
  for (const Parameter& parameter : signature) {
    text += concat(text.empty() ? "" : ", ", describe(parameter));
  }
  return concat("(", text, ")");
}

}  // namespace hitch
