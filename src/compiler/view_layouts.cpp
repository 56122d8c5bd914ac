#include "compiler/view_layouts.hpp"

#include <algorithm>
#include <set>

#include "image/bytes.hpp"
#include "image/mangling.hpp"
#include "image/ptx.hpp"
#include "image/views.hpp"

namespace hitch::compiler {
namespace {

// The answer for a parameter is a 0, or else its facts, its static extents and a 0, and its
// samples. Each sample is a valid mapping, since the library may assert that. Sample 2N+1 has a
// greater extent N than the first, and sample 2N+2 a greater stride N. All addresses are null.
constexpr std::string_view view_question = R"(namespace __cuhitch_views {
typedef unsigned long long __n;
template <class> __global__ void __type();
template <class __t> struct __is { typedef __t __f; };
template <class... __p> __device__ __is<void(__p...)> __pick(void (*)(__p...));
template <__n...> struct __list {};
template <__n __c, __n... __i> struct __count : __count<__c - 1, __c - 1, __i...> {};
template <__n... __i> struct __count<0, __i...> : __list<__i...> {};
template <class> struct __kind { static const __n __layout = 0; };
#ifdef __CUHITCH_SPAN
template <class __t, decltype(sizeof 0) __e> struct __kind<::cuda::std::span<__t, __e>> {
typedef decltype(sizeof 0) __index;
static const __n __layout = 1, __rank = 1;
__device__ static constexpr __n __extent(__n) { return __e; }
__device__ static constexpr auto __make(const __n* __x, const __n*) {
return ::cuda::std::span<__t, __e>((__t*)nullptr, __index(*__x)); } };
#endif
#ifdef __CUHITCH_MDSPAN
template <> struct __kind<::cuda::std::layout_right*> { static const __n __layout = 1; };
template <> struct __kind<::cuda::std::layout_left*> { static const __n __layout = 2; };
template <> struct __kind<::cuda::std::layout_stride*> { static const __n __layout = 3; };
template <class __t, class __e, class __l> struct __kind<::cuda::std::mdspan<__t, __e, __l>> {
typedef ::cuda::std::mdspan<__t, __e, __l> __v;
typedef typename __e::index_type __index;
static const __n __layout = __kind<__l*>::__layout, __rank = __e::rank();
__device__ static constexpr __n __extent(__n __a) { return __e::static_extent(__a); }
__device__ static constexpr __v __make(const __n* __x, const __n* __s) {
::cuda::std::array<__index, __rank> __xs{}, __ss{};
for (__n __a = 0; __a != __rank; ++__a) { __xs[__a] = __index(__x[__a]); __ss[__a] = __index(__s[__a]); }
if constexpr (__layout == 3) return __v((__t*)nullptr, typename __v::mapping_type(__e(__xs), __ss));
else return __v((__t*)nullptr, typename __v::mapping_type(__e(__xs))); } };
#endif
template <class __k> __device__ constexpr auto __sample(__n __which) {
__n __x[__k::__rank + 1] = {}, __s[__k::__rank + 1] = {}, __step = 1;
for (__n __a = __k::__rank; __a-- != 0;) {
const bool __dynamic = __k::__extent(__a) == ~0ull;
const __n __size = __dynamic ? 1 : __k::__extent(__a);
__x[__a] = __size + (__dynamic && __which == 2 * __a + 1);
__s[__a] = __step + (__which == 2 * __a + 2);
__step = (__step + 1) * (__size + 1); }
return __k::__make(__x, __s); }
template <class __v, class __k = __kind<__v>, bool = __k::__layout != 0> struct __answer { __n __none = 0; };
template <class __v, class __k> struct __answer<__v, __k, true> {
typedef typename __v::element_type __t;
typedef typename __k::__index __i;
__n __facts[7], __extents[__k::__rank + 1];
__v __samples[2 * __k::__rank + 1];
template <__n... __a, __n... __w> __device__ constexpr __answer(__list<__a...>, __list<__w...>)
: __facts{__k::__layout, sizeof(__t), alignof(__t), sizeof(__i), __i(-1) < __i(1), sizeof(__v), __k::__rank},
__extents{__k::__extent(__a)...}, __samples{__sample<__k>(__w)...} {}
__device__ constexpr __answer() : __answer(__count<__k::__rank>(), __count<2 * __k::__rank + 1>()) {} };
template <class> struct __answers { __n __end = ~0ull; };
template <class __h, class... __r> struct __answers<void(__h, __r...)> {
__answer<__h> __head; __answers<void(__r...)> __rest; };
}
)";
static_assert(CUHITCH_LAYOUT_RIGHT == 1 && CUHITCH_LAYOUT_LEFT == 2 && CUHITCH_LAYOUT_STRIDE == 3);

struct ViewKernel {
  std::string symbol;
  // What names it in the source.
  std::string expression;
  // Holds its parameters' types.
  std::string mangled;
};

bool names_template(std::string_view mangled, std::string_view name) {
  return mangled.find("4cuda3std") != mangled.npos &&
         mangled.find(concat(name.size(), name, "I")) != mangled.npos;
}

// Empty if the plain name might mean another kernel.
std::string plain_expression(const std::string& symbol, const std::set<std::string>& symbols) {
  const auto visible_name = [](const std::string& mangled) {
    std::string name = "::" + unmangled_name(mangled);
    for (std::size_t at = 0; (at = name.find("::_GLOBAL__N")) != name.npos;) {
      name.erase(at, name.find("::", at + 1) - at);
    }
    return name;
  };
  const std::string name = visible_name(symbol);
  return std::ranges::count(symbols, name, visible_name) == 1 ? name : "";
}

std::vector<ViewKernel> kernels_with_views(const DeviceCode& code,
                                           std::span<const KernelName> c_kernels) {
  std::vector<ViewKernel> kernels;
  const auto takes_one = [](std::string_view mangled) {
    return names_template(mangled, "span") || names_template(mangled, "mdspan");
  };
  for (const auto& [symbol, mangled] : code.kernel_types) {
    if (!takes_one(mangled)) continue;
    const auto guessed = std::ranges::find_if(
        c_kernels, [end = "::" + symbol](const KernelName& it) { return it.name.ends_with(end); });
    kernels.push_back(
        {symbol, "::" + (guessed != c_kernels.end() ? guessed->name : symbol), mangled});
  }
  std::set<std::string> symbols;
  for (const LoweredName& name : code.names) symbols.insert(name.symbol);
  if (Contents contents; takes_one(code.ptx) && read_ptx(code.ptx, contents)) {
    for (const KernelEntry& kernel : contents.source_kernels) symbols.insert(kernel.symbol);
  }
  for (const std::string& symbol : symbols) {
    if (!takes_one(symbol)) continue;
    const auto named = std::ranges::find(code.names, symbol, &LoweredName::symbol);
    std::string expression =
        named != code.names.end() ? named->expression : plain_expression(symbol, symbols);
    if (!expression.empty()) kernels.push_back({symbol, std::move(expression), symbol});
  }
  return kernels;
}

std::string answer_name(std::size_t kernel) {
  return concat("__cuhitch_view_", kernel, "_");
}

// Each kernel's part is in a file of its own name, so that an error tells whose it is.
Extras ask_for_views(std::span<const ViewKernel> kernels) {
  Extras question{.text = "\n\n#include <__cuhitch>\n", .headers = {}, .expressions = {}};
  std::string macros;
  std::string lines;
  for (const ViewKernel& kernel : kernels) {
    if (names_template(kernel.mangled, "span")) macros += "#define __CUHITCH_SPAN\n";
    if (names_template(kernel.mangled, "mdspan")) macros += "#define __CUHITCH_MDSPAN\n";
    const std::string name = answer_name(question.expressions.size());
    lines += concat("#line 1 \"", name, "\"\ntypedef decltype(__cuhitch_views::__pick(",
                    kernel.expression, "))::__f ", name,
                    "t;\n__device__ __cuhitch_views::__answers<", name, "t> ", name, ";\n");
    question.expressions.push_back(concat("__cuhitch_views::__type<", name, "t>"));
  }
  question.headers.push_back({"__cuhitch", concat(macros, view_question, lines)});
  return question;
}

std::string bytes_of_variable(std::string_view ptx, const std::string& name) {
  const std::size_t at = ptx.find(concat(".b8 ", name, "["));
  if (at == ptx.npos) return {};
  std::string_view list = ptx.substr(at, ptx.find(';', at) - at);
  list.remove_prefix(std::min(list.find('{'), list.size() - 1) + 1);
  std::string bytes;
  while (!list.empty()) bytes += static_cast<char>(take_number(list));
  return bytes;
}

// False unless the extents, the strides and an address are all that the samples hold.
bool find_places(std::string_view samples, std::size_t size, View& view) {
  constexpr std::size_t word = sizeof(void*);
  std::string rest(samples.substr(0, size));
  std::set<std::size_t> used_words;
  const auto find = [&](std::size_t which, std::uint64_t& place) {
    const std::string_view other = samples.substr(which * size, size);
    place = std::ranges::mismatch(samples, other).in2 - other.begin();
    if (place + view.index_size > size) return false;
    rest.replace(place, view.index_size, view.index_size, '\0');
    used_words.insert(place / word);
    return true;
  };
  for (std::size_t index = 0; index < view.axes.size(); ++index) {
    View::Axis& axis = view.axes[index];
    if (axis.extent == View::dynamic && !find((2 * index) + 1, axis.extent_place)) return false;
    if (view.layout == CUHITCH_LAYOUT_STRIDE && !find((2 * index) + 2, axis.stride_place)) {
      return false;
    }
  }
  return rest.find_first_not_of('\0') == rest.npos && used_words.size() < size / word;
}

std::string read_answers(std::string_view bytes) {
  const auto next = [&] {
    const auto number = number_at<std::uint64_t>(bytes, 0);
    bytes.remove_prefix(std::min(sizeof number, bytes.size()));
    return number;
  };
  std::string numbers;
  for (std::size_t index = 0; bytes.size() > sizeof(std::uint64_t); ++index) {
    const auto layout = static_cast<std::int32_t>(next());
    if (layout == CUHITCH_LAYOUT_UNKNOWN) continue;
    View view{layout, next(), next(), next()};
    const std::uint64_t bits = (8 * view.index_size) - next();
    view.greatest_index = bits < 63 ? (std::uint64_t{1} << bits) - 1 : INT64_MAX;
    const std::uint64_t size = next();
    const std::uint64_t rank = next();
    if (rank > View::greatest_rank) break;
    while (view.axes.size() < rank) view.axes.push_back({next()});
    next();
    const std::string_view samples = bytes.substr(0, ((2 * rank) + 1) * size);
    bytes.remove_prefix(samples.size());
    if (!bytes.empty() && find_places(samples, size, view)) {
      numbers += concat(numbers.empty() ? "" : " ", view_numbers(index, size, view));
    }
  }
  return numbers;
}

// The second run gives PTX and leaves no file. A precompiled header serves only its own target.
void prepare_second_run(Setup& setup, Request& request) {
  std::vector<std::string>& options = request.options.others;
  std::erase_if(options, [](const std::string& option) {
    return option == "-dlto" || option == "--dlink-time-opt" ||
           option.find("-create-pch") != option.npos;
  });
  if (std::ranges::none_of(options, [](auto& it) { return it.starts_with("--use-pch="); })) {
    setup.arch = "compute" + setup.arch.substr(setup.arch.find('_'));
  }
  request.names.clear();
}

}  // namespace

void learn_views(DeviceCode& code, Setup setup, Request request,
                 std::span<const KernelName> c_kernels) {
  std::vector<ViewKernel> kernels = kernels_with_views(code, c_kernels);
  prepare_second_run(setup, request);
  while (!kernels.empty()) {
    const auto compiled = run_nvrtc(setup, request, ask_for_views(kernels));
    std::vector<ViewKernel> innocent;
    for (std::size_t index = 0; index < kernels.size(); ++index) {
      const std::string& symbol = kernels[index].symbol;
      if (!compiled) {
        const std::string_view log = compiled.failure().log();
        if (log.find(answer_name(index)) == log.npos) innocent.push_back(kernels[index]);
        continue;
      }
      code.views.push_back(
          {symbol, read_answers(bytes_of_variable(compiled->code.ptx, answer_name(index)))});
      // A template's symbol has its parameters before the arguments are put in.
      if (symbol.starts_with("_Z"))
        code.kernel_types.push_back({symbol, compiled->extra_names[index]});
    }
    if (innocent.size() == kernels.size()) return;
    kernels = std::move(innocent);
  }
}

}  // namespace hitch::compiler
