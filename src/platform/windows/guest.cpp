#include "platform/guest.hpp"

#include <string_view>

#include "platform/windows/win32.hpp"

namespace hitch::platform {
namespace {

constinit thread_local const OpenListener* open_listener = nullptr;

// The guest's C runtime opens every file through this.
HANDLE WINAPI guest_create_file(const wchar_t* path, DWORD access, DWORD sharing,
                                SECURITY_ATTRIBUTES* security, DWORD creation, DWORD flags,
                                HANDLE model) {
  if (open_listener != nullptr && (access & GENERIC_READ) != 0 && creation == OPEN_EXISTING) {
    (*open_listener)(win32::narrow(path), false);
  }
  return CreateFileW(path, access, sharing, security, creation, flags, model);
}

void fill_slot(ULONGLONG& slot, void* function) {
  DWORD protection = 0;
  if (VirtualProtect(&slot, sizeof slot, PAGE_READWRITE, &protection) == 0) return;
  slot = reinterpret_cast<ULONGLONG>(function);
  VirtualProtect(&slot, sizeof slot, protection, &protection);
}

}  // namespace

void treat_as_guest(const Library& library, const char* export_name) {
  MEMORY_BASIC_INFORMATION region{};
  void* inside = library.symbol(export_name);
  if (inside == nullptr || VirtualQuery(inside, &region, sizeof region) == 0) return;
  char* base = static_cast<char*>(region.AllocationBase);
  const auto* headers = reinterpret_cast<const IMAGE_NT_HEADERS*>(
      base + reinterpret_cast<const IMAGE_DOS_HEADER*>(base)->e_lfanew);
  const DWORD table =
      headers->OptionalHeader.DataDirectory[IMAGE_DIRECTORY_ENTRY_IMPORT].VirtualAddress;
  for (const auto* from = reinterpret_cast<const IMAGE_IMPORT_DESCRIPTOR*>(base + table);
       table != 0 && from->OriginalFirstThunk != 0; ++from) {
    auto* slot = reinterpret_cast<ULONGLONG*>(base + from->FirstThunk);
    for (const auto* import = reinterpret_cast<const ULONGLONG*>(base + from->OriginalFirstThunk);
         *import != 0; ++import, ++slot) {
      if (IMAGE_SNAP_BY_ORDINAL(*import)) continue;
      const std::string_view name = base + *import + offsetof(IMAGE_IMPORT_BY_NAME, Name);
      if (name == "CreateFileW") fill_slot(*slot, reinterpret_cast<void*>(guest_create_file));
    }
  }
}

int guest_count() {
  return 0;
}

void shield_process() {}

void listen_to_opens(const OpenListener& listener) {
  open_listener = listener ? &listener : nullptr;
}

}  // namespace hitch::platform
