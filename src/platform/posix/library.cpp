#include "platform/library.hpp"

#include <dlfcn.h>
#include <link.h>
#include <pthread.h>
#include <sys/auxv.h>

#include <exception>
#include <utility>

#include "platform/files.hpp"

namespace hitch::platform {
namespace {

constinit thread_local const std::function<void()>* waiting_work = nullptr;

void run_waiting_work() {
  if (const auto* work = std::exchange(waiting_work, nullptr)) (*work)();
}

// Its name is empty for the program itself.
const link_map* own_object() {
  Dl_info info{};
  void* map = nullptr;
  dladdr1(reinterpret_cast<void*>(&own_object), &info, &map, RTLD_DL_LINKMAP);
  return static_cast<const link_map*>(map);
}

}  // namespace

// No call takes that lock. But dlsym holds it while it runs the resolver of an indirect function.
#ifdef __GLIBC__
extern "C" {
[[gnu::visibility("hidden")]] void (*hitch_resolve_loader_lock())() {
  run_waiting_work();
  return [] {};
}
[[gnu::visibility("default"), gnu::ifunc("hitch_resolve_loader_lock")]] void cuhitch_loader_lock();
}
#endif

void with_system_loader(const std::function<void()>& work) {
  // Nothing may unwind through the system loader.
  std::exception_ptr thrown;
  const std::function<void()> guarded = [&] {
    try {
      work();
    } catch (...) {
      thrown = std::current_exception();
    }
  };
  int cancel_state = 0;
  pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
  waiting_work = &guarded;
  // Another copy of the library may export that name too, and a static one may not export it.
  const link_map* own = own_object();
  if (void* handle = own != nullptr ? dlopen(own->l_name, RTLD_LAZY | RTLD_NOLOAD) : nullptr) {
    if (dlsym(handle, "cuhitch_loader_lock") == nullptr) dlerror();
    dlclose(handle);
  }
  run_waiting_work();
  pthread_setcancelstate(cancel_state, nullptr);
  if (thrown) std::rethrow_exception(thrown);
}

std::optional<Library> Library::open(const std::string& path, std::string& reason) {
  if (void* handle = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL)) return Library(handle);
  const char* text = dlerror();
  reason = text != nullptr ? text : "dlopen failed";
  return std::nullopt;
}

void* Library::symbol(const char* name) const {
  return handle_ != nullptr ? dlsym(handle_, name) : nullptr;
}

void Library::close() {
  if (handle_ != nullptr) dlclose(std::exchange(handle_, nullptr));
}

std::vector<std::string> loaded_library_paths() {
  std::vector<std::string> paths;
  dl_iterate_phdr(
      [](dl_phdr_info* info, std::size_t, void* context) {
        if (info->dlpi_name == nullptr || *info->dlpi_name == '\0') return 0;
        try {
          static_cast<std::vector<std::string>*>(context)->emplace_back(info->dlpi_name);
          return 0;
        } catch (const std::exception&) {
          return 1;  // an exception must not unwind through the system loader
        }
      },
      &paths);
  return paths;
}

std::string own_library_path() {
  const link_map* map = own_object();
  if (map == nullptr) return {};
  if (*map->l_name == '\0') return executable_path();
  return real_path(map->l_name).value_or("");
}

std::string executable_path() {
  return real_path("/proc/self/exe").value_or("");
}

std::string invoked_path() {
  const auto* path = reinterpret_cast<const char*>(getauxval(AT_EXECFN));
  return path != nullptr ? path : "";
}

RunPaths program_run_paths() {
  link_map* program = nullptr;
  void* handle = dlopen(nullptr, RTLD_LAZY);
  if (handle == nullptr || dlinfo(handle, RTLD_DI_LINKMAP, static_cast<void*>(&program)) != 0 ||
      program->l_ld == nullptr)
    return {};
  // The system loader has made this address an absolute one.
  const char* strings = nullptr;
  for (const auto* entry = program->l_ld; entry->d_tag != DT_NULL; ++entry) {
    if (entry->d_tag == DT_STRTAB) strings = reinterpret_cast<const char*>(entry->d_un.d_ptr);
  }
  RunPaths paths;
  for (const auto* entry = program->l_ld; entry->d_tag != DT_NULL && strings != nullptr; ++entry) {
    if (entry->d_tag == DT_RPATH) paths.rpath = strings + entry->d_un.d_val;
    if (entry->d_tag == DT_RUNPATH) paths.runpath = strings + entry->d_un.d_val;
  }
  return paths;
}

std::string glibc_release() {
  const auto get = reinterpret_cast<const char* (*)()>(dlsym(RTLD_DEFAULT, "gnu_get_libc_version"));
  return get != nullptr ? get() : "";
}

std::string system_folder() {
  return {};
}

}  // namespace hitch::platform
