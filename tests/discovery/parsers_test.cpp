#include "discovery/library_file.hpp"
#include "discovery/library_name.hpp"
#include "discovery/loader_cache.hpp"
#include "discovery/world.hpp"
#include "support/mutate.hpp"

namespace {

namespace discovery = hitch::discovery;
using Kind = discovery::Flaw::Kind;

std::string meaning(std::string_view name, System system) {
  const auto parsed = discovery::parse_library_name(name, system);
  if (!parsed) return "no";
  return std::string(parsed->is_builtins ? "builtins" : row_of(parsed->component).name) + " " +
         to_string(parsed->version) + (parsed->release.empty() ? "" : " " + parsed->release);
}

using Meanings = std::map<std::string, std::string>;

Meanings linux_names() {
  return {{"libcuda.so", "driver 0"},
          {"libcuda.so.1", "driver 0"},
          {"libcuda.so.1.1", "driver 0"},
          {"libcuda.so.470.256.02", "driver 11 470.256.02"},
          {"libcuda.so.575.57.08", "driver 12 575.57.08"},
          {"libcuda.so.580.65", "driver 13 580.65"},
          {"libcudart.so.10.2", "runtime 10.2"},
          {"libcudart.so.11.0", "runtime 11"},
          {"libcudart.so.11.0.221", "runtime 11.0"},
          {"libcudart.so.12", "runtime 12"},
          {"libcudart.so.12.9.79", "runtime 12.9"},
          {"libcudart-9335f6a2.so.12", "runtime 12"},
          {"libnvrtc.so.11.0", "nvrtc 11.0"},
          {"libnvrtc.so.11.2", "nvrtc 11"},
          {"libnvrtc.so.11.2.152", "nvrtc 11.2"},
          {"libnvrtc-672ee683.so.11.2", "nvrtc 11"},
          {"libnvrtc-builtins.so.12.0", "builtins 12.0"},
          {"libnvrtc-builtins-4730a239.so.11.3", "builtins 11.3"},
          {"libnvrtc.alt.so.13", "no"},
          {"libnvrtc-builtins.alt.so.13.0", "no"},
          {"libcudadebugger.so.1", "no"},
          {"libcudart_static.a", "no"},
          {"libcudart.so.12.bak", "no"},
          {"libcudart.so.", "no"},
          {"libcudart.so.99999999999999999999", "no"},
          {"cudart64_12.dll", "no"}};
}

Meanings windows_names() {
  return {{"nvcuda.dll", "driver 0"},
          {"NVCUDA.DLL", "driver 0"},
          {"cudart64_65.dll", "runtime 6.5"},
          {"cudart64_110.dll", "runtime 11"},
          {"cudart64_12.dll", "runtime 12"},
          {"cudart64_13-0123456789abcdef.dll", "runtime 13"},
          {"nvrtc64_111_0.dll", "nvrtc 11.1"},
          {"nvrtc64_112_0.dll", "nvrtc 11"},
          {"nvrtc64_130_0.dll", "nvrtc 13"},
          {"nvrtc-builtins64_118.dll", "builtins 11.8"},
          {"nvrtc-builtins64_1210.dll", "builtins 12.10"},
          {"nvrtc64_120_0.alt.dll", "no"},
          {"nvcudadebugger.dll", "no"},
          {"cudart32_110.dll", "no"},
          {"libcudart.so.12", "no"}};
}

TEST(Names, TellTheLibraryAndAsMuchOfTheVersionAsIsTrue) {
  for (const auto& [name, expected] : linux_names()) {
    EXPECT_EQ(meaning(name, System::linux_gnu), expected) << name;
  }
  for (const auto& [name, expected] : windows_names()) {
    EXPECT_EQ(meaning(name, System::windows), expected) << name;
  }
}

TEST(Names, SurviveFuzzing) {
  Texts samples{"cu124", "v12.4.1", "NVRM version: Kernel Module  570.86.15  Thu"};
  for (const Meanings& names : {linux_names(), windows_names()}) {
    for (const auto& [name, unused] : names) samples.push_back(name);
  }
  support::for_each_mutation(samples, 20000, [](std::string_view text) {
    for (const System system : {System::linux_gnu, System::windows}) {
      const auto parsed = discovery::parse_library_name(text, system);
      EXPECT_TRUE(!parsed || (parsed->version.major >= 0 && text.ends_with(parsed->release)));
    }
    EXPECT_GT(hitch::parse_version(text).value_or(Version{1}).major, 0);
    EXPECT_NE(text.find(discovery::parse_kernel_module_release(text)), std::string_view::npos);
  });
}

TEST(Versions, AreReadAsPeopleWriteThem) {
  for (const char* text :
       {"12.4", " 12.4\r\n", "'12.4.1'", "v12.4", "cu124", "CUDA 12.4", "12040"}) {
    EXPECT_EQ(hitch::parse_version(text), (Version{12, 4})) << text;
  }
  for (const char* text : {"12", "12.x", "12.*", "cu12", "cuda-12"}) {
    EXPECT_EQ(hitch::parse_version(text), Version{12}) << text;
  }
  for (const char* text : {"", "latest", "0", "12.", "12,4", ">=12"}) {
    EXPECT_FALSE(hitch::parse_version(text)) << text;
  }
}

TEST(Versions, OfBothKindsOfKernelModuleAreRead) {
  EXPECT_EQ(
      discovery::parse_kernel_module_release(
          "NVRM version: NVIDIA UNIX x86_64 Kernel Module  535.54.03  Tue Jun  6\nGCC 12.2.0"),
      "535.54.03");
  EXPECT_EQ(
      discovery::parse_kernel_module_release(
          "NVRM version: NVIDIA UNIX Open Kernel Module for x86_64  570.86.15  Release Build"),
      "570.86.15");
  EXPECT_EQ(discovery::parse_kernel_module_release("NVRM version: none\nGCC 12.2.0"), "");
}

discovery::Image image_of(std::string_view bytes) {
  return {bytes.size(), [bytes](std::uint64_t offset, std::size_t size) {
            return offset < bytes.size() ? std::string(bytes.substr(offset, size)) : std::string();
          }};
}

discovery::LibraryFile as_elf(std::string_view bytes) {
  return discovery::inspect_elf(image_of(bytes), Processor::x86_64);
}

discovery::LibraryFile as_pe(std::string_view bytes) {
  return discovery::inspect_pe(image_of(bytes), Processor::x86_64);
}

std::string changed(std::string bytes, std::size_t offset, unsigned size, std::uint64_t value) {
  images::put(bytes, offset, size, value);
  return bytes;
}

TEST(LibraryHeaders, GiveTheSonameAndWhetherTheLibraryLooksBesideItself) {
  EXPECT_EQ(as_elf(images::elf("libcudart.so.12")).soname, "libcudart.so.12");
  EXPECT_EQ(as_elf(images::elf("a", Processor::x86_64, "/x:$ORIGIN")).run_path, ":/x:$ORIGIN");
}

TEST(LibraryHeaders, EveryCutIsCaught) {
  const std::string elf = images::elf("libcuda.so.1");
  const std::string pe = images::pe();
  ASSERT_FALSE(as_elf(elf).flaw);
  ASSERT_FALSE(as_pe(pe).flaw);
  for (std::size_t size = 0; size < elf.size(); ++size) {
    EXPECT_TRUE(as_elf(elf.substr(0, size)).flaw) << size;
  }
  for (std::size_t size = 0; size < pe.size(); ++size) {
    EXPECT_TRUE(as_pe(pe.substr(0, size)).flaw) << size;
  }
}

TEST(LibraryHeaders, SayWhatIsWrong) {
  const std::string elf = images::elf("a");
  EXPECT_EQ(as_elf(images::pe()).flaw.reason, "it is built for another operating system");
  EXPECT_EQ(as_elf(changed(elf, 5, 1, 2)).flaw.kind, Kind::foreign);
  EXPECT_EQ(as_elf(changed(elf, 16, 2, 1)).flaw.reason, "the file is not a shared library");
  EXPECT_EQ(as_elf(changed(elf, 72, 8, ~std::uint64_t{0})).flaw.kind, Kind::dangerous);
  EXPECT_EQ(as_elf(changed(elf, images::elf_dynamic_offset, 8, 0)).flaw.kind, Kind::dangerous);
  EXPECT_EQ(as_pe(elf).flaw.reason, "it is built for another operating system");
  EXPECT_EQ(as_pe(images::pe(0x14c)).flaw.reason, "it is a 32-bit library");
  EXPECT_PRED2(contains, as_pe(images::pe(0xaa64)).flaw.reason, "another processor");
  EXPECT_PRED2(contains, as_pe(changed(images::pe(), 86, 2, 0)).flaw.reason, "a program");
}

TEST(LibraryHeaders, SurviveFuzzing) {
  const Texts samples{images::elf("libnvrtc.so.12", Processor::x86_64, "$ORIGIN"), images::pe()};
  support::for_each_mutation(samples, 30000, [](std::string_view bytes) {
    const auto elf = as_elf(bytes);
    const auto pe = as_pe(bytes);
    EXPECT_TRUE(elf.flaw ? !elf.flaw.reason.empty() : bytes.starts_with("\177ELF\2\1"));
    EXPECT_TRUE(pe.flaw ? !pe.flaw.reason.empty() : bytes.starts_with("MZ"));
    EXPECT_NE(bytes.find(elf.soname), std::string_view::npos);
  });
}

Texts cached_paths() {
  return {"/b/libcudart.so.12", "/lib/libicudata.so.72", "/a/libcuda.so.1"};
}

TEST(LoaderCache, BothFormatsAreReadInOrder) {
  for (const bool is_old : {false, true}) {
    EXPECT_EQ(
        discovery::parse_loader_cache(images::loader_cache(cached_paths(), is_old), "libcuda"),
        (Texts{"/b/libcudart.so.12", "/a/libcuda.so.1"}));
  }
}

TEST(LoaderCache, GivesWhatIsLeftOfACutOne) {
  std::string bytes = images::loader_cache(cached_paths());
  bytes.pop_back();
  EXPECT_EQ(discovery::parse_loader_cache(bytes, "libcuda"), Texts{"/b/libcudart.so.12"});
}

TEST(LoaderCache, GivesNoMorePathsThanAnyMachineHas) {
  const std::string bytes = images::loader_cache(Texts(2000, "/a/libcuda.so.1"));
  EXPECT_EQ(discovery::parse_loader_cache(bytes, "libcuda").size(), 1024U);
}

TEST(LoaderCache, SurvivesFuzzing) {
  const Texts samples{images::loader_cache(cached_paths()),
                      images::loader_cache(cached_paths(), true)};
  support::for_each_mutation(samples, 20000, [](std::string_view bytes) {
    for (const std::string& path : discovery::parse_loader_cache(bytes, "lib")) {
      EXPECT_TRUE(path.starts_with('/') && bytes.find(path + '\0') != std::string_view::npos);
    }
  });
}

}  // namespace
