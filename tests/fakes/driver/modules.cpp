// Modules, the linker, and launches, which are recorded and not emulated.
#include <algorithm>
#include <array>
#include <cstring>

#include "../controls.h"
#include "code.hpp"

using fake::state;

namespace {

constexpr int shared_memory = 49152;
constexpr int shared_memory_opt_in = 232448;

struct Function {
  std::string name;
  CUmodule module = nullptr;
  fake::KernelCode code;
  int dynamic_shared_memory = 0;
  int carveout = -1;
  int most_in_cluster = 8;
};

struct Module : fake::Resource {
  std::map<std::string, Function> functions;
  std::map<std::string, std::pair<CUdeviceptr, std::size_t>> globals;
};

struct Link : fake::Resource {
  fake::JitLog log;
  fake::Code code;
  std::string cubin;
  bool has_failed = false;
};

struct Launch {
  std::string name;
  std::array<unsigned, 7> shape{};
  CUstream stream = nullptr;
  std::string parameters;
  std::array<unsigned, 5> attributes{};
};

struct Launches {
  Launch last;
  int run_count = 0;
  // A function's handle, and its module's.
  std::map<CUfunction, CUmodule> modules;
};

Launches& launches() {
  static auto* const only = new Launches;
  return *only;
}

Function& find_function(CUfunction handle) {
  fake::find<Module>(launches().modules[handle]);
  return *reinterpret_cast<Function*>(handle);
}

CUfunction handle_of(Function& function) {
  auto* handle = reinterpret_cast<CUfunction>(&function);
  launches().modules[handle] = function.module;
  return handle;
}

void add_global(Module& module, const std::string& name, const std::string& value) {
  const CUdeviceptr address =
      fake::allocate(fake::Allocation::Kind::device, value.size(), module.context->device);
  if (address == 0) return;
  value.copy(reinterpret_cast<char*>(address), value.size());
  module.globals[name] = {address, value.size()};
}

Link& find_link(CUlinkState handle) {
  auto& link = fake::find<Link>(handle);
  if (link.has_failed) fake::crash("a linker was used after it had failed");
  return link;
}

CUresult note_result(Link& link, CUresult code) {
  link.has_failed = code != CUDA_SUCCESS;
  return code;
}

bool fits(const Function& function, const std::array<unsigned, 7>& shape) {
  const auto threads = 1ULL * shape[3] * shape[4] * shape[5];
  return std::find(shape.begin(), shape.begin() + 6, 0U) == shape.begin() + 6 &&
         shape[1] <= 65535 && shape[2] <= 65535 && shape[5] <= 64 &&
         threads <= static_cast<unsigned>(function.code.max_threads) &&
         shape[6] <= static_cast<unsigned>(function.dynamic_shared_memory);
}

}  // namespace

CUresult cuModuleLoadDataEx(CUmodule* handle, const void* image, unsigned count,
                            CUjit_option* options, void** values) {
  FAKE_CALL_IN_CONTEXT(cuModuleLoadDataEx);
  const fake::JitLog log(count, options, values);
  fake::Code code;
  FAKE_TRY(fake::read_code(static_cast<const char*>(image), log, code));
  const bool is_cubin = std::strncmp(static_cast<const char*>(image), "\177ELF", 4) == 0;
  if (!is_cubin && fake::check_references(code, log) != CUDA_SUCCESS) return CUDA_ERROR_INVALID_PTX;
  auto& module = fake::create<Module>();
  *handle = static_cast<CUmodule>(module.handle);
  for (const auto& [name, kernel] : code.kernels) {
    module.functions[name] = {name, *handle, kernel, shared_memory - kernel.static_shared_memory};
  }
  for (const auto& [name, value] : code.globals) add_global(module, name, value);
  return CUDA_SUCCESS;
}

CUresult cuModuleLoadData(CUmodule* handle, const void* image) {
  return cuModuleLoadDataEx(handle, image, 0, nullptr, nullptr);
}

CUresult cuModuleUnload(CUmodule handle) {
  FAKE_CALL_IN_CONTEXT(cuModuleUnload);
  for (const auto& [name, global] : fake::find<Module>(handle).globals) {
    fake::deallocate(global.first);
  }
  fake::destroy<Module>(handle);
  return CUDA_SUCCESS;
}

CUresult cuModuleGetFunction(CUfunction* function, CUmodule module, const char* name) {
  FAKE_CALL_IN_CONTEXT(cuModuleGetFunction);
  auto& functions = fake::find<Module>(module).functions;
  if (!functions.contains(name)) return CUDA_ERROR_NOT_FOUND;
  *function = handle_of(functions[name]);
  return CUDA_SUCCESS;
}

CUresult cuModuleGetGlobal(CUdeviceptr* address, size_t* size, CUmodule module, const char* name) {
  FAKE_CALL_IN_CONTEXT(cuModuleGetGlobal);
  auto& globals = fake::find<Module>(module).globals;
  if (!globals.contains(name)) return CUDA_ERROR_NOT_FOUND;
  if (address != nullptr) *address = globals[name].first;
  if (size != nullptr) *size = globals[name].second;
  return CUDA_SUCCESS;
}

#if FAKE_VERSION >= 12040
CUresult cuModuleGetFunctionCount(unsigned* count, CUmodule module) {
  FAKE_CALL_IN_CONTEXT(cuModuleGetFunctionCount);
  *count = static_cast<unsigned>(fake::find<Module>(module).functions.size());
  return CUDA_SUCCESS;
}

CUresult cuModuleEnumerateFunctions(CUfunction* functions, unsigned count, CUmodule module) {
  FAKE_CALL_IN_CONTEXT(cuModuleEnumerateFunctions);
  auto& all = fake::find<Module>(module).functions;
  if (count < all.size()) return CUDA_ERROR_INVALID_VALUE;
  for (auto& [name, function] : all) *functions++ = handle_of(function);
  return CUDA_SUCCESS;
}

CUresult cuFuncGetName(const char** name, CUfunction function) {
  FAKE_CALL_IN_CONTEXT(cuFuncGetName);
  *name = find_function(function).name.c_str();
  return CUDA_SUCCESS;
}

CUresult cuFuncGetParamInfo(CUfunction function, size_t index, size_t* offset, size_t* size) {
  FAKE_CALL_IN_CONTEXT(cuFuncGetParamInfo);
  const auto& parameters = find_function(function).code.parameters;
  if (index >= parameters.size()) return CUDA_ERROR_INVALID_VALUE;
  *offset = parameters[index].offset;
  if (size != nullptr) *size = parameters[index].size;
  return CUDA_SUCCESS;
}
#endif

CUresult cuFuncGetAttribute(int* value, CUfunction_attribute attribute, CUfunction handle) {
  FAKE_CALL_IN_CONTEXT(cuFuncGetAttribute);
  const Function& function = find_function(handle);
  const std::array values{function.code.max_threads,
                          function.code.static_shared_memory,
                          0,   // constant memory
                          0,   // local memory
                          16,  // registers
                          state().capability,
                          state().capability,
                          0,  // cache mode
                          function.dynamic_shared_memory,
                          function.carveout};
  if (static_cast<size_t>(attribute) >= values.size()) return CUDA_ERROR_INVALID_VALUE;
  *value = values[attribute];
  return CUDA_SUCCESS;
}

CUresult cuFuncSetAttribute(CUfunction handle, CUfunction_attribute attribute, int value) {
  FAKE_CALL_IN_CONTEXT(cuFuncSetAttribute);
  Function& function = find_function(handle);
  if (attribute == CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES && value >= 0 &&
      value <= shared_memory_opt_in - function.code.static_shared_memory) {
    function.dynamic_shared_memory = value;
  } else if (attribute == CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT && value >= -1 &&
             value <= 100) {
    function.carveout = value;
  } else if (attribute == CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED) {
    function.most_in_cluster = value != 0 ? 16 : 8;
  } else {
    return CUDA_ERROR_INVALID_VALUE;
  }
  return CUDA_SUCCESS;
}

CUresult cuOccupancyMaxPotentialBlockSize(int* grid, int* block, CUfunction handle,
                                          CUoccupancyB2DSize /*size_for_block*/, size_t shared,
                                          int /*block_limit*/) {
  FAKE_CALL_IN_CONTEXT(cuOccupancyMaxPotentialBlockSize);
  const Function& function = find_function(handle);
  const bool any_fits = shared <= static_cast<size_t>(function.dynamic_shared_memory);
  *block = any_fits ? function.code.max_threads : 0;
  *grid = any_fits ? 264 : 0;
  return CUDA_SUCCESS;
}

CUresult cuLaunchKernel(CUfunction handle, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                        unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared,
                        CUstream stream, void** values, void** /*extra*/) {
  FAKE_CALL_IN_CONTEXT(cuLaunchKernel);
  const Function& function = find_function(handle);
  const fake::Context* context = fake::find<Module>(function.module).context;
  if (context != fake::current_context() || context != fake::context_of(stream)) {
    return CUDA_ERROR_INVALID_HANDLE;
  }
  Launch launch{
      function.name, {grid_x, grid_y, grid_z, block_x, block_y, block_z, shared}, stream, {}};
  if (!fits(function, launch.shape)) return CUDA_ERROR_INVALID_VALUE;
  if (const fake::Stream* capturing = fake::find_stream(stream);
      capturing && capturing->is_spoiled) {
    return CUDA_ERROR_STREAM_CAPTURE_INVALIDATED;
  }
  for (const auto& parameter : function.code.parameters) {
    launch.parameters.resize(parameter.offset);
    launch.parameters.append(static_cast<const char*>(*values++), parameter.size);
  }
  launches().last = std::move(launch);
  fake::enqueue(stream, [module = function.module] {
    if (!state().resources.contains(module)) fake::crash("a kernel's module was unloaded under it");
    ++launches().run_count;
  });
  return CUDA_SUCCESS;
}

CUresult cuOccupancyMaxActiveBlocksPerMultiprocessor(int* count, CUfunction /*handle*/, int threads,
                                                     size_t /*shared*/) {
  FAKE_CALL_IN_CONTEXT(cuOccupancyMaxActiveBlocksPerMultiprocessor);
  *count = std::min(2048 / threads, 32);
  return CUDA_SUCCESS;
}

CUresult cuLaunchCooperativeKernel(CUfunction handle, unsigned grid_x, unsigned grid_y,
                                   unsigned grid_z, unsigned block_x, unsigned block_y,
                                   unsigned block_z, unsigned shared, CUstream stream,
                                   void** values) {
  FAKE_CALL_IN_CONTEXT(cuLaunchCooperativeKernel);
  const auto most = 132ULL * std::min(2048 / (block_x * block_y * block_z), 32U);
  if (1ULL * grid_x * grid_y * grid_z > most) return CUDA_ERROR_COOPERATIVE_LAUNCH_TOO_LARGE;
  FAKE_TRY(cuLaunchKernel(handle, grid_x, grid_y, grid_z, block_x, block_y, block_z, shared, stream,
                          values, nullptr));
  launches().last.attributes[3] = 1;
  return CUDA_SUCCESS;
}

#if FAKE_VERSION >= 11080
CUresult cuOccupancyMaxPotentialClusterSize(int* size, CUfunction handle,
                                            const CUlaunchConfig* /*config*/) {
  FAKE_CALL_IN_CONTEXT(cuOccupancyMaxPotentialClusterSize);
  *size = find_function(handle).most_in_cluster;
  return CUDA_SUCCESS;
}

CUresult cuLaunchKernelEx(const CUlaunchConfig* config, CUfunction handle, void** values,
                          void** /*extra*/) {
  FAKE_CALL_IN_CONTEXT(cuLaunchKernelEx);
  std::array<unsigned, 5> asked{};
  for (unsigned index = 0; index < config->numAttrs; ++index) {
    const CUlaunchAttribute& attribute = config->attrs[index];
    if (attribute.id == CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION) {
      asked[0] = attribute.value.clusterDim.x;
      asked[1] = attribute.value.clusterDim.y;
      asked[2] = attribute.value.clusterDim.z;
    } else if (attribute.id == CU_LAUNCH_ATTRIBUTE_COOPERATIVE) {
      asked[3] = static_cast<unsigned>(attribute.value.cooperative);
    } else if (attribute.id == CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION) {
      asked[4] = static_cast<unsigned>(attribute.value.programmaticStreamSerializationAllowed);
    } else {
      return CUDA_ERROR_INVALID_VALUE;
    }
  }
  if (1LL * asked[0] * asked[1] * asked[2] > find_function(handle).most_in_cluster) {
    return CUDA_ERROR_INVALID_CLUSTER_SIZE;
  }
  const auto call = [&](auto launch, auto... extra) {
    return launch(handle, config->gridDimX, config->gridDimY, config->gridDimZ, config->blockDimX,
                  config->blockDimY, config->blockDimZ, config->sharedMemBytes, config->hStream,
                  values, extra...);
  };
  FAKE_TRY(asked[3] != 0 ? call(cuLaunchCooperativeKernel) : call(cuLaunchKernel, nullptr));
  launches().last.attributes = asked;
  return CUDA_SUCCESS;
}
#endif

CUresult cuLinkCreate(unsigned count, CUjit_option* options, void** values, CUlinkState* handle) {
  FAKE_CALL_IN_CONTEXT(cuLinkCreate);
  auto& link = fake::create<Link>();
  link.log = fake::JitLog(count, options, values);
  *handle = static_cast<CUlinkState>(link.handle);
  return CUDA_SUCCESS;
}

CUresult cuLinkAddData(CUlinkState handle, CUjitInputType type, void* data, size_t size,
                       const char* /*name*/, unsigned /*count*/, CUjit_option* /*options*/,
                       void** /*values*/) {
  FAKE_CALL_IN_CONTEXT(cuLinkAddData);
  Link& link = find_link(handle);
  std::string_view image(static_cast<const char*>(data), size);
  if (type == CU_JIT_INPUT_PTX && !image.ends_with('\0')) fake::crash("PTX has no terminator");
  if (type == CU_JIT_INPUT_CUBIN && fake::is_newer_cubin(static_cast<const char*>(data))) {
    return note_result(link, CUDA_ERROR_NO_BINARY_FOR_GPU);
  }
  if (type != CU_JIT_INPUT_CUBIN && type != CU_JIT_INPUT_PTX) {
    image.remove_prefix(std::min(image.find("\x50\xed\x55\xba"), size));
    if (image.empty()) return note_result(link, CUDA_ERROR_NO_BINARY_FOR_GPU);
  }
  return note_result(link, fake::read_code(std::string(image).c_str(), link.log, link.code));
}

CUresult cuLinkComplete(CUlinkState handle, void** cubin, size_t* size) {
  FAKE_CALL_IN_CONTEXT(cuLinkComplete);
  Link& link = find_link(handle);
  FAKE_TRY(note_result(link, fake::check_references(link.code, link.log)));
  link.cubin = fake::linked_cubin(link.code);
  *cubin = link.cubin.data();
  *size = link.cubin.size();
  return CUDA_SUCCESS;
}

CUresult cuLinkDestroy(CUlinkState handle) {
  FAKE_CALL(cuLinkDestroy);
  fake::destroy<Link>(handle);
  return CUDA_SUCCESS;
}

const char* fake_launch_name() {
  const std::scoped_lock lock(state().mutex);
  return launches().last.name.c_str();
}

void fake_launch_shape(unsigned shape[7]) {
  const std::scoped_lock lock(state().mutex);
  std::ranges::copy(launches().last.shape, shape);
}

void fake_launch_attributes(unsigned attributes[5]) {
  const std::scoped_lock lock(state().mutex);
  std::ranges::copy(launches().last.attributes, attributes);
}

void* fake_launch_stream() {
  const std::scoped_lock lock(state().mutex);
  return launches().last.stream;
}

int fake_launch_parameters(void* out, int capacity) {
  const std::scoped_lock lock(state().mutex);
  const std::string& parameters = launches().last.parameters;
  if (capacity > 0) parameters.copy(static_cast<char*>(out), static_cast<size_t>(capacity));
  return static_cast<int>(parameters.size());
}

int fake_kernels_run() {
  const std::scoped_lock lock(state().mutex);
  return launches().run_count;
}
