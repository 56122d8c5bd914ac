// Putting things back after the call would not do. A signal that arrives meanwhile goes to the
// library's handler, on any thread, and other threads format numbers in the wrong locale.
#include "platform/guest.hpp"

#include <dlfcn.h>
#include <link.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include <atomic>
#include <clocale>
#include <csignal>
#include <cstdio>
#include <span>
#include <string_view>

namespace hitch::platform {
namespace {

constinit std::atomic<int> guests{0};
constinit thread_local bool is_shielding = false;
constinit thread_local const OpenListener* open_listener = nullptr;

sighandler_t guest_signal(int number, sighandler_t handler) {
  return is_shielding ? SIG_DFL : std::signal(number, handler);
}

// What it asks for is the locale "C", which this thread has already.
char* guest_setlocale(int category, const char* name) {
  return std::setlocale(category, is_shielding ? nullptr : name);
}

int guest_setrlimit(decltype(RLIMIT_CPU) resource, const rlimit* limit) {
  return is_shielding ? 0 : setrlimit(resource, limit);
}

// These are destructors of objects that it makes as it goes. In exit() they would run before any
// handler that waits for its work.
int guest_atexit(void (* /*handler*/)(void*), void* /*argument*/, void* /*library*/) {
  return 0;
}

std::FILE* guest_fopen(const char* path, const char* mode) {
  const bool creates = *mode != 'r';
  if (open_listener != nullptr && !creates) (*open_listener)(path, false);
  std::FILE* file = std::fopen(path, mode);
  if (open_listener != nullptr && creates && file != nullptr) (*open_listener)(path, true);
  return file;
}

void* replacement_for(std::string_view import) {
  if (import == "__cxa_atexit") return reinterpret_cast<void*>(guest_atexit);
  if (import == "fopen" || import == "fopen64") return reinterpret_cast<void*>(guest_fopen);
  if (import == "signal") return reinterpret_cast<void*>(guest_signal);
  if (import == "setlocale") return reinterpret_cast<void*>(guest_setlocale);
  if (import == "setrlimit") return reinterpret_cast<void*>(guest_setrlimit);
  return nullptr;
}

// The pages that the system loader made read-only once it had filled them in.
struct SealedPages {
  const link_map* library;
  std::uintptr_t page_size = sysconf(_SC_PAGESIZE);
  std::uintptr_t begin = 0;
  std::uintptr_t end = 0;
};

int note_sealed_pages(dl_phdr_info* info, std::size_t /*size*/, void* context) {
  auto& pages = *static_cast<SealedPages*>(context);
  if (info->dlpi_addr != pages.library->l_addr) return 0;
  for (const auto& header : std::span(info->dlpi_phdr, info->dlpi_phnum)) {
    if (header.p_type != PT_GNU_RELRO) continue;
    const std::uintptr_t start = info->dlpi_addr + header.p_vaddr;
    pages.begin = start & -pages.page_size;
    pages.end = (start + header.p_memsz) & -pages.page_size;
  }
  return 1;
}

void fill_slot(std::uintptr_t slot, void* function, const SealedPages& sealed) {
  const bool is_sealed = slot >= sealed.begin && slot < sealed.end;
  void* page = reinterpret_cast<void*>(slot & -sealed.page_size);
  if (is_sealed && mprotect(page, sealed.page_size, PROT_READ | PROT_WRITE) != 0) return;
  __atomic_store_n(reinterpret_cast<void**>(slot), function, __ATOMIC_RELEASE);
  if (is_sealed) mprotect(page, sealed.page_size, PROT_READ);
}

// The system loader has turned the addresses among these into absolute ones.
std::uintptr_t dynamic_entry(const link_map& library, ElfW(Sxword) tag) {
  for (const auto* entry = library.l_ld; entry->d_tag != DT_NULL; ++entry) {
    if (entry->d_tag == tag) return entry->d_un.d_ptr;
  }
  return 0;
}

}  // namespace

void treat_as_guest(const Library& library, const char* export_name) {
  Dl_info info{};
  link_map* map = nullptr;
  void* inside = library.symbol(export_name);
  if (dladdr1(inside, &info, reinterpret_cast<void**>(&map), RTLD_DL_LINKMAP) == 0) return;
  SealedPages sealed{map};
  dl_iterate_phdr(note_sealed_pages, &sealed);

  const auto* symbols = reinterpret_cast<const ElfW(Sym)*>(dynamic_entry(*map, DT_SYMTAB));
  const auto* names = reinterpret_cast<const char*>(dynamic_entry(*map, DT_STRTAB));
  if (symbols == nullptr || names == nullptr) return;
  const std::span calls(reinterpret_cast<const ElfW(Rela)*>(dynamic_entry(*map, DT_JMPREL)),
                        dynamic_entry(*map, DT_PLTRELSZ) / sizeof(ElfW(Rela)));
  for (const auto& call : calls) {
    if (void* function = replacement_for(names + symbols[ELF64_R_SYM(call.r_info)].st_name)) {
      fill_slot(map->l_addr + call.r_offset, function, sealed);
    }
  }
  ++guests;
}

int guest_count() {
  return guests;
}

void listen_to_opens(const OpenListener& listener) {
  open_listener = listener ? &listener : nullptr;
}

void shield_process() {
  is_shielding = true;
  // The C library has this one built in, so there is nothing to free.
  uselocale(newlocale(LC_ALL_MASK, "C", nullptr));
}

}  // namespace hitch::platform
