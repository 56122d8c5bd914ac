#include "discovery/world.hpp"

namespace {

struct Install {
  // Empty if the folder is found without one.
  std::string variable;
  std::string value;
  std::string libraries;
  Texts headers;
};

void expect_found(World& world, const Install& install, const Texts& names, int version) {
  SCOPED_TRACE(install.variable + " " + install.libraries);
  if (!install.variable.empty()) world.point(install.variable, install.value);
  for (const std::string& name : names) world.library(install.libraries + "/" + name);
  if (install.headers.size() > 1) world.root.write(install.headers[1] + "/cuda/std/cstdint", "");
  if (!install.headers.empty()) world.headers(install.headers[0], version);
  EXPECT_EQ(world.best(Component::runtime), install.libraries + "/" + names[0]);
  ASSERT_EQ(world.best(Component::nvrtc), install.libraries + "/" + names[1]);
  EXPECT_EQ(world.relative(world.search(Component::nvrtc).best()->candidate.builtins_path),
            install.libraries + "/" + names[2]);
  EXPECT_EQ(world.include_dirs(), install.headers);
}

Texts linux_13() {
  return {"libcudart.so.13", "libnvrtc.so.13", "libnvrtc-builtins.so.13.0"};
}

Texts windows_13() {
  return {"cudart64_13.dll", "nvrtc64_130_0.dll", "nvrtc-builtins64_130.dll"};
}

TEST(Layouts, ToolkitsOnLinux) {
  const std::string hpc = "opt/nvidia/hpc_sdk/Linux_x86_64/25.9/cuda/13.0/";
  const std::string target = "targets/x86_64-linux/";
  const std::string wheel = "lib/python3.12/site-packages/nvidia/cu13/";
  const std::string debian = "usr/local/lib/python3.11/dist-packages/nvidia/cu13/lib";
  const std::vector<Install> installs{
      {"", "", "usr/local/cuda/lib64", {"usr/local/cuda/include", "usr/local/cuda/include/cccl"}},
      {"",
       "",
       "usr/local/cuda-13.0/" + target + "lib",
       {"usr/local/cuda-13.0/" + target + "include"}},
      {"", "", "usr/lib/x86_64-linux-gnu", {"usr/include"}},
      {"", "", "usr/lib64", {"usr/include/cuda"}},
      {"", "", "opt/cuda/lib", {"opt/cuda/include"}},
      {"", "", hpc + "lib64", {hpc + "include"}},
      {"", "", debian, {}},
      {"CUDA_HOME", "nix/store/a-cuda", "nix/store/a-cuda/lib", {"nix/store/a-cuda/include"}},
      {"CUDA_PATH", "apps", "apps/lib64", {"apps/include"}},
      {"CUDA_ROOT", "apps", "apps/lib64", {}},
      {"CUDA_TOOLKIT_ROOT_DIR", "apps", "apps/lib64", {}},
      {"NVHPC_ROOT", "sdk", "sdk/cuda/13.0/lib64", {}},
      {"LD_LIBRARY_PATH", "apps/lib64", "apps/lib64", {"apps/include"}},
      {"CONDA_PREFIX", "env", "env/lib", {"env/" + target + "include"}},
      {"CONDA_PREFIX", "env", "env/" + target + "lib", {"env/" + target + "include"}},
      {"CONDA_PREFIX", "env", "env/" + wheel + "lib", {}},
      {"VIRTUAL_ENV",
       "v",
       "v/" + wheel + "lib",
       {"v/" + wheel + "include", "v/" + wheel + "include/cccl"}},
      {"HOME", "me", "me/.local/" + wheel + "lib", {}},
      {"PYTHONUSERBASE", "base", "base/" + wheel + "lib", {}},
      {"PYTHONPATH", "p", "p/nvidia/cu13/lib", {"p/nvidia/cu13/include"}},
      {"CUHITCH_PATH", "bundle", "bundle", {"bundle/include"}},
  };
  for (const Install& install : installs) {
    World world;
    expect_found(world, install, linux_13(), 13000);
  }
}

TEST(Layouts, ToolkitsOnArm) {
  for (const std::string target : {"sbsa-linux", "aarch64-linux"}) {
    World world(System::linux_gnu, Processor::aarch64);
    const std::string folder = "usr/local/cuda/targets/" + target;
    expect_found(world, {"", "", folder + "/lib", {folder + "/include"}}, linux_13(), 13000);
  }
}

TEST(Layouts, ToolkitsOnWindows) {
  const std::string toolkit = "Programs/NVIDIA GPU Computing Toolkit/CUDA/v13.0/";
  const std::string wheel = "site-packages/nvidia/cu13/";
  const std::string conda = "env/Library/include";
  const std::string unusual = "\xe5\xb7\xa5\xe5\x85\xb7 kit";
  const std::vector<Install> installs{
      {"ProgramFiles",
       "Programs",
       toolkit + "bin/x64",
       {toolkit + "include", toolkit + "include/cccl"}},
      {"CUDA_PATH", "kit", "kit/bin", {"kit/include"}},
      {"CUDA_PATH", "kit/bin", "kit/bin/x64", {"kit/include"}},
      {"CUDA_PATH", unusual, unusual + "/bin/x64", {unusual + "/include"}},
      {"CUDA_PATH_V13_0", "kit", "kit/bin/x64", {}},
      {"PATH", "kit/bin/x64", "kit/bin/x64", {"kit/include"}},
      {"CONDA_PREFIX", "env", "env/Library/bin", {conda, conda + "/targets/x64"}},
      {"CONDA_PREFIX", "env", "env/Library/bin/x64", {conda}},
      {"VIRTUAL_ENV", "v", "v/Lib/" + wheel + "bin/x86_64", {"v/Lib/" + wheel + "include"}},
      {"APPDATA", "data", "data/Python/Python312/" + wheel + "bin/x86_64", {}},
  };
  for (const Install& install : installs) {
    World world(System::windows);
    expect_found(world, install, windows_13(), 13000);
  }
}

TEST(Layouts, WheelsOfElevenAndTwelveShareFolders) {
  World world;
  world.settings.python_paths = {world.root / "p"};
  for (const char* name : {"libcudart.so.11.0", "libcudart.so.12"}) {
    world.library(std::string("p/nvidia/cuda_runtime/lib/") + name);
  }
  for (const char* name : {".so.11.2", ".so.12", "-builtins.so.11.8", "-builtins.so.12.4"}) {
    world.library(std::string("p/nvidia/cuda_nvrtc/lib/libnvrtc") + name);
  }
  world.headers("p/nvidia/cuda_runtime/include", 12040);
  world.root.write("p/nvidia/cuda_cccl/include/cuda/std/cstdint", "");
  EXPECT_EQ(world.best(Component::nvrtc), "p/nvidia/cuda_nvrtc/lib/libnvrtc.so.12");
  EXPECT_EQ(world.include_dirs(),
            (Texts{"p/nvidia/cuda_runtime/include", "p/nvidia/cuda_cccl/include"}));

  world.settled.driver = {11, 8};
  EXPECT_EQ(world.best(Component::runtime), "p/nvidia/cuda_runtime/lib/libcudart.so.11.0");
  EXPECT_EQ(world.search(Component::nvrtc).best()->candidate.version, (Version{11, 8}));
  EXPECT_EQ(world.include_dirs(), Texts{}) << "those are the headers of 12";
}

TEST(Layouts, WheelsOfTwelveOnWindows) {
  World world(System::windows);
  world.point("PYTHONPATH", "p");
  world.library("p/nvidia/cuda_runtime/bin/cudart64_12.dll");
  world.library("p/nvidia/cuda_nvrtc/bin/nvrtc64_120_0.dll");
  world.library("p/nvidia/cuda_nvrtc/bin/nvrtc-builtins64_129.dll");
  world.headers("p/nvidia/cuda_runtime/include", 12090);
  EXPECT_EQ(world.best(Component::runtime), "p/nvidia/cuda_runtime/bin/cudart64_12.dll");
  ASSERT_EQ(world.include_dirs(), Texts{"p/nvidia/cuda_runtime/include"});
  EXPECT_EQ(world.search(Component::nvrtc).best()->candidate.version, (Version{12, 9}));
}

TEST(Layouts, OldRuntimeThatAGamePutOnPathIsRefused) {
  World world(System::windows);
  world.library("PhysX/cudart64_65.dll");
  world.library("kit/cudart64_12.dll");
  world.variables["PATH"] = world.root / "PhysX" + ";" + world.root / "kit";
  EXPECT_EQ(world.best(Component::runtime), "kit/cudart64_12.dll");
  EXPECT_PRED2(contains, world.reason(Component::runtime, "PhysX/cudart64_65.dll"),
               "CUDA 6 is not supported");
  world.library("home/bin/cudart64_110.dll");
  world.point("CUDA_PATH", "home");
  EXPECT_EQ(world.best(Component::runtime), "home/bin/cudart64_110.dll");
}

TEST(Layouts, Drivers) {
  for (const std::string folder :
       {"usr/lib/x86_64-linux-gnu", "usr/lib/x86_64-linux-gnu/nvidia/current", "usr/lib64",
        "usr/lib", "usr/lib/wsl/lib", "usr/lib/wsl/drivers/nv_dispi.inf_amd64_1",
        "run/opengl-driver/lib", "usr/local/nvidia/lib64", ".singularity.d/libs"}) {
    const World world;
    world.library(folder + "/libcuda.so.1");
    EXPECT_EQ(world.best(Component::driver), folder + "/libcuda.so.1");
  }
  for (const std::string folder : {"tegra", "nvidia"}) {
    const World world(System::linux_gnu, Processor::aarch64);
    const std::string path = "usr/lib/aarch64-linux-gnu/" + folder + "/libcuda.so.1.1";
    world.library(path);
    EXPECT_EQ(world.best(Component::driver), path);
  }
}

TEST(Layouts, WindowsDriverComesFromTheSystemFolderBeforePath) {
  World world(System::windows);
  world.library("Windows/System32/nvcuda.dll");
  world.library("game/nvcuda.dll");
  world.point("PATH", "game");
  EXPECT_EQ(world.best(Component::driver), "Windows/System32/nvcuda.dll");
}

TEST(Layouts, DriverWithoutAnyLinkIsFoundByTheKernelModulesRelease) {
  const World world;
  world.kernel_module("570.86.15");
  world.library("usr/lib64/libcuda.so.570.86.15");
  EXPECT_EQ(world.best(Component::driver), "usr/lib64/libcuda.so.570.86.15");
}

TEST(Layouts, CompatDriverServesANewerToolkitOnlyOnDataCentreGpus) {
  const World world;
  const std::string compat = "usr/local/cuda/compat/libcuda.so.580.65.06";
  world.library(compat);
  world.library("usr/local/cuda/lib64/libcudart.so.13");
  EXPECT_PRED2(contains, world.reason(Component::driver, compat), "kernel module is absent");
  world.library("usr/lib64/libcuda.so.535.54.03");
  world.kernel_module("535.54.03", "NVIDIA GeForce RTX 4090");
  EXPECT_EQ(world.best(Component::driver), "usr/lib64/libcuda.so.535.54.03");
  world.kernel_module("535.54.03", "NVIDIA A100-SXM4-80GB");
  EXPECT_EQ(world.best(Component::driver), compat);
  world.library("opt/cuda/lib64/libcudart.so.12");
  EXPECT_EQ(world.best(Component::driver), "usr/lib64/libcuda.so.535.54.03");
}

TEST(Layouts, JetsonPrefersItsOwnToolkitAndAServerDoesNot) {
  World world(System::linux_gnu, Processor::aarch64);
  world.toolkit_12("usr/local/cuda/targets/sbsa-linux/lib");
  world.toolkit_12("usr/local/cuda/targets/aarch64-linux/lib");
  EXPECT_EQ(world.best(Component::nvrtc), "usr/local/cuda/targets/sbsa-linux/lib/libnvrtc.so.12");
  world.library("usr/lib/aarch64-linux-gnu/tegra/libcuda.so.1.1");
  world.toolkit_12("app");
  world.machine.own_library = world.root / "app/libcuhitch.so.1";
  EXPECT_EQ(world.best(Component::runtime),
            "usr/local/cuda/targets/aarch64-linux/lib/libcudart.so.12");
  EXPECT_PRED2(contains, world.reason(Component::runtime, "app/libcudart.so.12"), "kind of Arm");
}

TEST(Layouts, ProgramsOwnPythonNeedsNoVariable) {
  const std::string wheels = "/lib/python3.12/site-packages/nvidia/cu13/lib/libcudart.so.13";
  World world;
  world.library("pyenv" + wheels);
  world.machine.program_paths = {world.root / "pyenv/bin/ruby"};
  EXPECT_EQ(world.best(Component::runtime), "");
  world.machine.program_paths = {world.root / "pyenv/bin/python3.12"};
  EXPECT_EQ(world.best(Component::runtime), "pyenv" + wheels);

  world.root.write("venv/pyvenv.cfg", "");
  world.machine.program_paths = {world.root / "venv/bin/python", world.root / "pyenv/bin/python3"};
  EXPECT_EQ(world.best(Component::runtime), "") << "a virtual environment hides its base";
  world.library("venv" + wheels);
  EXPECT_EQ(world.best(Component::runtime), "venv" + wheels);
}

TEST(Layouts, SharedFolderThatHoldsCuhitchIsNoBundle) {
  for (const std::string folder : {"usr/lib64", "usr/local/lib"}) {
    World world;
    // Spelled as the search spells it, which on Windows is with both separators.
    const std::string below_root = (world.root / folder).substr(world.root.path().size() + 1);
    world.machine.own_library = world.machine.rooted("/") + below_root + "/libcuhitch.so.1";
    world.library(folder + "/libcudart.so.13");
    world.library("home/lib64/libcudart.so.12");
    world.point("CUDA_HOME", "home");
    EXPECT_EQ(world.best(Component::runtime), "home/lib64/libcudart.so.12") << folder;
  }
}

TEST(Layouts, PlacesComeInTheDocumentedOrder) {
  World world;
  for (const char* folder : {"loaded", "given", "added", "app", "python/nvidia/cuda_runtime/lib",
                             "conda/lib", "home/lib64", "path", "cached", "usr/local/cuda/lib64"}) {
    world.toolkit_12(folder);
  }
  world.machine.loaded_libraries = {world.root / "loaded/libcudart.so.12"};
  world.point("CUHITCH_PATH", "given");
  world.settings.paths = {world.root / "added"};
  world.machine.own_library = world.root / "app/libcuhitch.so.1";
  world.point("PYTHONPATH", "python");
  world.point("CONDA_PREFIX", "conda");
  world.point("CUDA_HOME", "home");
  world.point("LD_LIBRARY_PATH", "path");
  world.root.write("etc/ld.so.cache", images::loader_cache({"/cached/libcudart.so.12"}));
  Texts sources;
  for (const auto& verdict : world.search(Component::runtime).verdicts) {
    sources.push_back(verdict.finding.candidate.source);
  }
  EXPECT_EQ(sources, (Texts{"already loaded", "CUHITCH_PATH", "added path", "beside cuhitch",
                            "PYTHONPATH", "CONDA_PREFIX", "CUDA_HOME", "LD_LIBRARY_PATH",
                            "loader cache", "usual folder"}));
}

TEST(Layouts, NewestOfSeveralVersionedToolkitsWins) {
  const World world;
  for (const std::string version : {"12.2", "12.10", "12.9"}) {
    world.library("usr/local/cuda-" + version + "/lib64/libcudart.so." + version + ".1");
  }
  EXPECT_EQ(world.best(Component::runtime), "usr/local/cuda-12.10/lib64/libcudart.so.12.10.1");
}

TEST(Companions, BuiltinsOfAnotherReleaseAreNotTaken) {
  const World world;
  world.library("opt/cuda/lib/libnvrtc.so.11.2");
  world.library("opt/cuda/lib/libnvrtc-builtins.so.11.0");
  world.library("opt/cuda/lib/libnvrtc-builtins.so.12.4");
  ASSERT_EQ(world.best(Component::nvrtc), "opt/cuda/lib/libnvrtc.so.11.2");
  EXPECT_EQ(world.search(Component::nvrtc).best()->candidate.builtins_path, "");
}

TEST(Companions, DamagedBuiltinsRuleNvrtcOut) {
  const World world;
  world.toolkit_12("opt/cuda/lib");
  world.root.write("opt/cuda/lib/libnvrtc-builtins.so.12.4", "");
  EXPECT_EQ(world.best(Component::nvrtc), "");
  EXPECT_PRED2(contains, world.reason(Component::nvrtc, "opt/cuda/lib/libnvrtc.so.12"),
               "are bad: the file is empty");
}

TEST(Companions, NameInsideTheFileOutweighsItsOwn) {
  const World world;
  world.library("opt/cuda/lib/libcudart.so.12", "libcudart.so.13");
  world.library("opt/cuda/lib/libnvrtc.so.12", "libcudart.so.12");
  EXPECT_EQ(world.search(Component::runtime).verdicts.at(0).finding.candidate.version, Version{13});
  EXPECT_EQ(world.reason(Component::nvrtc, "opt/cuda/lib/libnvrtc.so.12"),
            "it is another library: libcudart.so.12");
}

}  // namespace
