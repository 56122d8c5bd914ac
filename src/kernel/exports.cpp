#include <cuhitch/graph.h>
#include <cuhitch/kernel.h>
#include <cuhitch/linker.h>
#include <cuhitch/module.h>

#include "kernel/elements.hpp"
#include "kernel/graph.hpp"
#include "kernel/kernel.hpp"
#include "kernel/launch.hpp"
#include "kernel/linker.hpp"
#include "status/arguments.hpp"
#include "status/guard.hpp"

using hitch::clear_output;
using hitch::Graph;
using hitch::guard;
using hitch::guard_release;
using hitch::Kernel;
using hitch::lease;
using hitch::Linker;
using hitch::Module;
using hitch::Program;
using hitch::require;
using hitch::Result;

namespace {

template <class T>
Result<> publish_made(Result<std::unique_ptr<T>> made, uint64_t* output) {
  if (!made) return std::move(made).failure();
  return hitch::publish(std::move(*made), output);
}

}  // namespace

cuhitch_status cuhitch_linker_create(cuhitch_linker* linker) {
  return guard(__func__, [&]() -> Result<> {
    HITCH_TRY(clear_output(linker, "linker"));
    return publish_made(hitch::create_linker(), linker);
  });
}

cuhitch_status cuhitch_linker_create_for_arch(const char* arch, cuhitch_linker* linker) {
  return guard(__func__, [&]() -> Result<> {
    HITCH_TRY(clear_output(linker, "linker"));
    HITCH_TRY(hitch::require(arch, "arch"));
    return publish_made(hitch::create_linker(arch), linker);
  });
}

cuhitch_status cuhitch_linker_destroy(cuhitch_linker linker) {
  return guard_release([&] { return hitch::destroy<Linker>(linker); });
}

cuhitch_status cuhitch_linker_add_program(cuhitch_linker linker, cuhitch_program program) {
  return guard(__func__, [&]() -> Result<> {
    HITCH_LET(held, lease<Linker>(linker));
    HITCH_LET(input, lease<Program>(program));
    return held->add(*input);
  });
}

cuhitch_status cuhitch_linker_add_image(cuhitch_linker linker, int32_t kind, const void* image,
                                        uint64_t image_size, const char* name) {
  return guard(__func__, [&]() -> Result<> {
    HITCH_LET(held, lease<Linker>(linker));
    HITCH_LET(input, hitch::read_image(kind, image, image_size, name));
    return held->add(std::move(input));
  });
}

cuhitch_status cuhitch_linker_add_file(cuhitch_linker linker, int32_t kind, const char* path) {
  return guard(__func__, [&]() -> Result<> {
    HITCH_LET(held, lease<Linker>(linker));
    HITCH_LET(input, hitch::read_image_file(kind, path));
    return held->add(std::move(input));
  });
}

cuhitch_status cuhitch_linker_link(cuhitch_linker linker, cuhitch_program* program) {
  return guard(__func__, [&]() -> Result<> {
    HITCH_TRY(clear_output(program, "program"));
    HITCH_LET(held, lease<Linker>(linker));
    return publish_made(held->link(), program);
  });
}

cuhitch_status cuhitch_module_load_program(cuhitch_program program, cuhitch_module* module) {
  return guard(__func__, [&]() -> Result<> {
    HITCH_TRY(clear_output(module, "module"));
    HITCH_LET(held, lease<Program>(program));
    return publish_made(hitch::load_module(*held), module);
  });
}

cuhitch_status cuhitch_module_load_image(const void* image, uint64_t image_size,
                                         cuhitch_module* module) {
  return guard(__func__, [&]() -> Result<> {
    HITCH_TRY(clear_output(module, "module"));
    HITCH_LET(input, hitch::read_image(CUHITCH_IMAGE_AUTO, image, image_size, nullptr));
    return publish_made(hitch::load_module(std::move(input)), module);
  });
}

cuhitch_status cuhitch_module_load_file(const char* path, cuhitch_module* module) {
  return guard(__func__, [&]() -> Result<> {
    HITCH_TRY(clear_output(module, "module"));
    HITCH_LET(input, hitch::read_image_file(CUHITCH_IMAGE_AUTO, path));
    return publish_made(hitch::load_module(std::move(input)), module);
  });
}

cuhitch_status cuhitch_module_destroy(cuhitch_module module) {
  return guard_release([&] { return hitch::destroy<Module>(module); });
}

cuhitch_status cuhitch_module_get_native(cuhitch_module module, void** native) {
  return guard(__func__, [&]() -> Result<> {
    HITCH_TRY(clear_output(native, "native"));
    HITCH_LET(held, lease<Module>(module));
    HITCH_TRY(held->enter());
    *native = held->native;
    return {};
  });
}

cuhitch_status cuhitch_module_get_kernel(cuhitch_module module, const char* name,
                                         cuhitch_kernel* kernel) {
  return guard(__func__, [&]() -> Result<> {
    HITCH_TRY(clear_output(kernel, "kernel"));
    HITCH_TRY(require(name, "name"));
    HITCH_LET(held, lease<Module>(module));
    return publish_made(hitch::find_kernel(std::move(held), name, nullptr), kernel);
  });
}

cuhitch_status cuhitch_module_get_kernel_as(cuhitch_module module, const char* name,
                                            const char* signature, cuhitch_kernel* kernel) {
  return guard(__func__, [&]() -> Result<> {
    HITCH_TRY(clear_output(kernel, "kernel"));
    HITCH_TRY(require(name, "name"));
    HITCH_LET(held, lease<Module>(module));
    return publish_made(hitch::find_kernel(std::move(held), name, signature), kernel);
  });
}

cuhitch_status cuhitch_module_get_global(cuhitch_module module, const char* name,
                                         cuhitch_buffer* buffer) {
  return guard(__func__, [&]() -> Result<> {
    HITCH_TRY(clear_output(buffer, "buffer"));
    HITCH_TRY(require(name, "name"));
    HITCH_LET(held, lease<Module>(module));
    return hitch::publish_global(held, name, buffer);
  });
}

cuhitch_status cuhitch_kernel_destroy(cuhitch_kernel kernel) {
  return guard_release([&] { return hitch::destroy<Kernel>(kernel); });
}

cuhitch_status cuhitch_kernel_get_native(cuhitch_kernel kernel, void** native) {
  return guard(__func__, [&]() -> Result<> {
    HITCH_TRY(clear_output(native, "native"));
    HITCH_LET(held, lease<Kernel>(kernel));
    HITCH_TRY(held->enter());
    *native = held->native;
    return {};
  });
}

cuhitch_status cuhitch_kernel_get_parameter_count(cuhitch_kernel kernel, int32_t* count) {
  return guard(__func__, [&]() -> Result<> {
    HITCH_TRY(clear_output(count, "count"));
    HITCH_LET(held, lease<Kernel>(kernel));
    *count = held->signature ? static_cast<int32_t>(held->signature->size()) : -1;
    return {};
  });
}

cuhitch_status cuhitch_kernel_get_parameter_info(cuhitch_kernel kernel, int32_t index,
                                                 cuhitch_parameter_info* info) {
  return guard(__func__, [&]() -> Result<> {
    HITCH_LET(held, lease<Kernel>(kernel));
    HITCH_LET(parameter, held->parameter(index));
    return hitch::write_struct(info, info_of(parameter), "info");
  });
}

cuhitch_status cuhitch_kernel_check_array(cuhitch_kernel kernel, int32_t index,
                                          int32_t element_type, int32_t read_only) {
  return guard(__func__, [&]() -> Result<> {
    HITCH_LET(held, lease<Kernel>(kernel));
    HITCH_LET(parameter, held->parameter(index));
    return check_array(parameter.pointee, element_type, read_only != 0,
                       hitch::concat("argument ", index + 1, " of ", held->name));
  });
}

cuhitch_status cuhitch_check_copy(int32_t target_type, int32_t source_type) {
  return guard(__func__, [&] { return hitch::check_copy(target_type, source_type); });
}

cuhitch_status cuhitch_kernel_get_attribute(cuhitch_kernel kernel, int32_t attribute,
                                            int32_t* value) {
  return guard(__func__, [&]() -> Result<> {
    HITCH_TRY(clear_output(value, "value"));
    HITCH_LET(held, lease<Kernel>(kernel));
    HITCH_LET(scope, held->enter());
    HITCH_LET(answer, held->attribute(attribute));
    *value = answer;
    return {};
  });
}

cuhitch_status cuhitch_kernel_set_attribute(cuhitch_kernel kernel, int32_t attribute,
                                            int32_t value) {
  return guard(__func__, [&]() -> Result<> {
    HITCH_LET(held, lease<Kernel>(kernel));
    HITCH_LET(scope, held->enter());
    return held->set_attribute(attribute, value);
  });
}

cuhitch_status cuhitch_kernel_suggest_block_size(cuhitch_kernel kernel, uint32_t shared_memory,
                                                 uint32_t* block_size, uint32_t* min_grid_size) {
  return guard(__func__, [&]() -> Result<> {
    HITCH_TRY(clear_output(block_size, "block_size"));
    HITCH_TRY(clear_output(min_grid_size, "min_grid_size"));
    HITCH_LET(held, lease<Kernel>(kernel));
    HITCH_LET(suggestion, hitch::suggest_block_size(*held, shared_memory));
    *block_size = suggestion.block_size;
    *min_grid_size = suggestion.min_grid_size;
    return {};
  });
}

[[gnu::hot]] cuhitch_status cuhitch_kernel_launch(cuhitch_kernel kernel,
                                                  const cuhitch_launch_config* config,
                                                  const cuhitch_argument* arguments,
                                                  uint64_t argument_count) {
  return guard(__func__, [&] { return hitch::launch(kernel, config, arguments, argument_count); });
}

cuhitch_status cuhitch_kernel_launch_unchecked(cuhitch_kernel kernel,
                                               const cuhitch_launch_config* config,
                                               void* const* values) {
  return guard(__func__, [&] { return hitch::launch_unchecked(kernel, config, values); });
}

cuhitch_status cuhitch_graph_begin_capture(cuhitch_stream stream) {
  return guard(__func__, [&] { return hitch::begin_capture(stream); });
}

cuhitch_status cuhitch_graph_end_capture(cuhitch_stream stream, cuhitch_graph* graph) {
  return guard(__func__, [&]() -> Result<> {
    HITCH_TRY(clear_output(graph, "graph"));
    return publish_made(hitch::end_capture(stream), graph);
  });
}

cuhitch_status cuhitch_graph_launch(cuhitch_graph graph, cuhitch_stream stream) {
  return guard(__func__, [&]() -> Result<> {
    HITCH_LET(held, lease<Graph>(graph));
    return hitch::launch_graph(held, stream);
  });
}

cuhitch_status cuhitch_graph_get_native(cuhitch_graph graph, void** native) {
  return guard(__func__, [&]() -> Result<> {
    HITCH_TRY(clear_output(native, "native"));
    HITCH_LET(held, lease<Graph>(graph));
    HITCH_TRY(held->enter());
    held->is_exposed = true;
    *native = held->native;
    return {};
  });
}

cuhitch_status cuhitch_graph_destroy(cuhitch_graph graph) {
  return guard_release([&] { return hitch::destroy<Graph>(graph); });
}
