// The libraries beyond the first three. The paths in wheels are those of NVIDIA's real ones.
#include <filesystem>
#include <set>

#include "discovery/belonging.hpp"
#include "discovery/library_name.hpp"
#include "discovery/world.hpp"
#include "loader/explanation.hpp"

namespace {

struct WheelFile {
  Component component;
  int cuda_major;
  // Empty where the path alone tells the major.
  const char* record;
  const char* on_linux;
  // Empty if it has no wheel for Windows.
  const char* on_windows;
};

// clang-format off
constexpr auto wheel_files = std::to_array<WheelFile>({
    {Component::nvjitlink, 12, "", "nvidia/nvjitlink/lib/libnvJitLink.so.12", "nvidia/nvjitlink/bin/nvJitLink_120_0.dll"},
    {Component::cublaslt, 11, "", "nvidia/cublas/lib/libcublasLt.so.11", "nvidia/cublas/bin/cublasLt64_11.dll"},
    {Component::cublas, 13, "", "nvidia/cu13/lib/libcublas.so.13", "nvidia/cu13/bin/x86_64/cublas64_13.dll"},
    {Component::nvblas, 12, "", "nvidia/cublas/lib/libnvblas.so.12", "nvidia/cublas/bin/nvblas64_12.dll"},
    {Component::cufft, 12, "", "nvidia/cufft/lib/libcufft.so.11", "nvidia/cufft/bin/cufft64_11.dll"},
    {Component::cufftw, 13, "", "nvidia/cu13/lib/libcufftw.so.12", "nvidia/cu13/bin/x86_64/cufftw64_12.dll"},
    {Component::curand, 11, "nvidia_curand_cu11-10.3.0.86", "nvidia/curand/lib/libcurand.so.10", "nvidia/curand/bin/curand64_10.dll"},
    {Component::cusparse, 13, "", "nvidia/cu13/lib/libcusparse.so.12", "nvidia/cu13/bin/x86_64/cusparse64_12.dll"},
    {Component::cusolver, 12, "nvidia_cusolver_cu12-11.7.5.82", "nvidia/cusolver/lib/libcusolver.so.11", "nvidia/cusolver/bin/cusolver64_11.dll"},
    {Component::cusolvermg, 11, "nvidia_cusolver_cu11-11.4.1.48", "nvidia/cusolver/lib/libcusolverMg.so.11", "nvidia/cusolver/bin/cusolverMg64_11.dll"},
    {Component::nppc, 11, "", "nvidia/npp/lib/libnppc.so.11", "nvidia/npp/bin/nppc64_11.dll"},
    {Component::nppial, 12, "", "nvidia/npp/lib/libnppial.so.12", "nvidia/npp/bin/nppial64_12.dll"},
    {Component::nppicc, 12, "", "nvidia/npp/lib/libnppicc.so.12", "nvidia/npp/bin/nppicc64_12.dll"},
    {Component::nppidei, 12, "", "nvidia/npp/lib/libnppidei.so.12", "nvidia/npp/bin/nppidei64_12.dll"},
    {Component::nppif, 12, "", "nvidia/npp/lib/libnppif.so.12", "nvidia/npp/bin/nppif64_12.dll"},
    {Component::nppig, 12, "", "nvidia/npp/lib/libnppig.so.12", "nvidia/npp/bin/nppig64_12.dll"},
    {Component::nppim, 12, "", "nvidia/npp/lib/libnppim.so.12", "nvidia/npp/bin/nppim64_12.dll"},
    {Component::nppist, 12, "", "nvidia/npp/lib/libnppist.so.12", "nvidia/npp/bin/nppist64_12.dll"},
    {Component::nppisu, 12, "", "nvidia/npp/lib/libnppisu.so.12", "nvidia/npp/bin/nppisu64_12.dll"},
    {Component::nppitc, 12, "", "nvidia/npp/lib/libnppitc.so.12", "nvidia/npp/bin/nppitc64_12.dll"},
    {Component::npps, 13, "", "nvidia/cu13/lib/libnpps.so.13", "nvidia/cu13/bin/x86_64/npps64_13.dll"},
    {Component::nvjpeg, 11, "", "nvidia/nvjpeg/lib/libnvjpeg.so.11", "nvidia/nvjpeg/bin/nvjpeg64_11.dll"},
    {Component::nvfatbin, 12, "", "nvidia/nvfatbin/lib/libnvfatbin.so.12", "nvidia/nvfatbin/bin/nvfatbin_120_0.dll"},
    {Component::nvvm, 12, "nvidia_cuda_nvcc_cu12-12.9.86", "nvidia/cuda_nvcc/nvvm/lib64/libnvvm.so", "nvidia/cuda_nvcc/nvvm/bin/nvvm64_40_0.dll"},
    {Component::nvvm, 13, "", "nvidia/cu13/lib/libnvvm.so.4", "nvidia/cu13/bin/x86_64/nvvm64_40_0.dll"},
    {Component::cupti, 11, "nvidia_cuda_cupti_cu11-11.8.87", "nvidia/cuda_cupti/lib/libcupti.so.11.8", "nvidia/cuda_cupti/bin/cupti64_2022.3.0.dll"},
    {Component::cupti, 13, "", "nvidia/cu13/lib/libcupti.so.13", "nvidia/cu13/bin/x86_64/cupti64_13.dll"},
    {Component::cufile, 12, "nvidia_cufile_cu12-1.14.1.1", "nvidia/cufile/lib/libcufile.so.0", ""},
    {Component::cudnn, 11, "nvidia_cudnn_cu11-8.9.6.50", "nvidia/cudnn/lib/libcudnn.so.8", "nvidia/cudnn/bin/cudnn64_8.dll"},
    {Component::cudnn, 13, "nvidia_cudnn_cu13-9.29.0.40", "nvidia/cudnn/lib/libcudnn.so.9", "nvidia/cudnn/bin/cudnn64_9.dll"},
    {Component::nccl, 13, "nvidia_nccl_cu13-2.32.7", "nvidia/nccl/lib/libnccl.so.2", ""},
    {Component::cutensor, 12, "cutensor_cu12-2.9.0", "cutensor/lib/libcutensor.so.2", "cutensor/bin/cutensor.dll"},
    {Component::cudss, 12, "", "nvidia/cu12/lib/libcudss.so.0", "nvidia/cu12/bin/cudss64_0.dll"},
    {Component::cusparselt, 12, "nvidia_cusparselt_cu12-0.8.1", "nvidia/cusparselt/lib/libcusparseLt.so.0", "nvidia/cusparselt/bin/cusparseLt.dll"},
    {Component::cusparselt, 13, "", "nvidia/cu13/lib/libcusparseLt.so.0", "nvidia/cu13/bin/x64/cusparseLt_13.dll"},
    {Component::mathdx, 13, "", "nvidia/cu13/lib/libmathdx.so.0", "nvidia/cu13/bin/x86_64/mathdx64_0.dll"},
    {Component::nvinfer, 12, "tensorrt_cu12_libs-10.3.0", "tensorrt_libs/libnvinfer.so.10", "tensorrt_libs/nvinfer_10.dll"},
    {Component::nvinfer_plugin, 12, "tensorrt_cu12_libs-10.3.0", "tensorrt_libs/libnvinfer_plugin.so.10", "tensorrt_libs/nvinfer_plugin_10.dll"},
    {Component::nvonnxparser, 12, "tensorrt_cu12_libs-10.3.0", "tensorrt_libs/libnvonnxparser.so.10", "tensorrt_libs/nvonnxparser_10.dll"},
    {Component::cudnn, 13, "nvidia_cudnn_jit_cu13-9.27.0.42", "nvidia/cudnn_jit/lib/libcudnn.so.9", ""},
    {Component::nvinfer_lean, 13, "tensorrt_lean_cu13_libs-11.4.0.106", "tensorrt_lean_libs/libnvinfer_lean.so.11", "tensorrt_lean_libs/nvinfer_lean_11.dll"},
    {Component::tensorrt_rtx, 13, "tensorrt_rtx_cu13_libs-1.7.1.116", "tensorrt_rtx_libs/libtensorrt_rtx.so.1", "tensorrt_rtx_libs/tensorrt_rtx_1_7.dll"},
});
// clang-format on

int cuda_major(const World& world, Component component) {
  const auto search = world.search(component);
  return search.best() != nullptr
             ? hitch::discovery::cuda_version_of(search.best()->candidate).major
             : -1;
}

void add_record(const World& world, const std::string& name) {
  world.root.write("site/" + name + ".dist-info/RECORD", "");
}

TEST(OtherLibraries, AreFoundInTheirWheelsWithTheirCudaMajor) {
  std::set<Component> tried;
  for (const WheelFile& file : wheel_files) {
    for (const System system : {System::linux_gnu, System::windows}) {
      const std::string path = system == System::windows ? file.on_windows : file.on_linux;
      if (path.empty()) continue;
      World world(system);
      world.settings.python_paths = {world.root / "site"};
      world.library("site/" + path);
      if (*file.record != '\0') add_record(world, file.record);
      EXPECT_EQ(world.best(file.component), "site/" + path);
      EXPECT_EQ(cuda_major(world, file.component), file.cuda_major) << path;
    }
    tried.insert(file.component);
  }
  for (const hitch::LibraryRow& row : hitch::library_rows) {
    EXPECT_TRUE(row.is_core || row.is_from_driver || tried.contains(row.component)) << row.name;
  }
}

TEST(OtherLibraries, AreFoundWhereInstallersPutThem) {
  const auto expect_found = [](System system, Component component, const char* path, int major) {
    World world(system);
    world.point("ProgramFiles", "programs");
    world.root.make_folder("programs");
    world.library("usr/local/cuda/lib64/libcudart.so.12");
    world.library(path);
    EXPECT_EQ(world.best(component), path);
    EXPECT_EQ(cuda_major(world, component), major) << path;
  };
  expect_found(System::linux_gnu, Component::curand, "usr/local/cuda/lib64/libcurand.so.10", 12);
  expect_found(System::linux_gnu, Component::nvvm, "usr/local/cuda/nvvm/lib64/libnvvm.so.4", 12);
  expect_found(System::linux_gnu, Component::cupti,
               "usr/local/cuda/extras/CUPTI/lib64/libcupti.so.12", 12);
  expect_found(System::linux_gnu, Component::cudnn, "usr/lib/x86_64-linux-gnu/libcudnn.so.9", 0);
  expect_found(System::linux_gnu, Component::cutensor,
               "usr/lib/x86_64-linux-gnu/libcutensor/13/libcutensor.so.2", 13);
  expect_found(System::linux_gnu, Component::cublas,
               "opt/nvidia/hpc_sdk/Linux_x86_64/24.5/math_libs/lib64/libcublas.so.12", 12);
  expect_found(System::linux_gnu, Component::nvml, "usr/lib/wsl/lib/libnvidia-ml.so.1", 0);
  expect_found(System::linux_gnu, Component::nvml, "usr/lib64-nvidia/libnvidia-ml.so.550.54.15",
               12);
  expect_found(System::windows, Component::nvml, "Windows/System32/nvml.dll", 0);
  expect_found(System::windows, Component::nvml, "programs/NVIDIA Corporation/NVSMI/nvml.dll", 0);
  expect_found(System::windows, Component::cudnn,
               "programs/NVIDIA/CUDNN/v9.1/bin/12.4/cudnn64_9.dll", 12);
}

TEST(OtherLibraries, TellTheirCudaMajorByWhatTheyLink) {
  World world;
  world.point("CUHITCH_PATH", "lib");
  world.root.write("lib/libcusparse.so.12",
                   images::elf("", Processor::x86_64, "", "libnvJitLink.so.13"));
  EXPECT_EQ(cuda_major(world, Component::cusparse), 13);
  World windows(System::windows);
  windows.point("CUHITCH_PATH", "bin");
  windows.root.write("bin/cusolver64_11.dll", images::pe_that_imports("CUBLAS64_12.dll"));
  EXPECT_EQ(cuda_major(windows, Component::cusolver), 12);
}

TEST(OtherLibraries, FollowTheRuntimeAndAreNeverNewerThanTheDriver) {
  World world;
  world.settings.python_paths = {world.root / "site"};
  world.library("site/nvidia/cu13/lib/libcufft.so.12");
  world.library("usr/local/cuda/lib64/libcufft.so.11");
  EXPECT_EQ(world.best(Component::cufft), "site/nvidia/cu13/lib/libcufft.so.12");
  world.settled.other_major = 12;
  EXPECT_EQ(world.best(Component::cufft), "usr/local/cuda/lib64/libcufft.so.11");
  world.library("site/nvidia/cu13/lib/libcudart.so.13");
  EXPECT_EQ(world.best(Component::cufft), "site/nvidia/cu13/lib/libcufft.so.12");
  world.settled.driver = {11, 8};
  EXPECT_EQ(world.best(Component::cufft), "");
  EXPECT_EQ(world.reason(Component::cufft, "usr/local/cuda/lib64/libcufft.so.11"),
            "it is for CUDA 12, and the driver runs only 11.8");
}

TEST(OtherLibraries, AreOfTheMajorThatIsAskedForAndHaveItsPartsAlone) {
  World world;
  world.point("CUHITCH_PATH", "lib");
  for (const char* name : {".so.8", ".so.9", "_ops_infer.so.8", "_ops.so.9", "_ops_static.a"}) {
    world.library(std::string("lib/libcudnn") + name);
  }
  EXPECT_EQ(world.best(Component::cudnn), "lib/libcudnn.so.9");
  world.settings.majors[Component::cudnn] = 8;
  EXPECT_EQ(world.reason(Component::cudnn, "lib/libcudnn.so.9"),
            "it is version 9, and 8 is asked for");
  const Texts parts =
      parts_of(world.search(Component::cudnn).verdicts.at(0).finding, world.machine);
  ASSERT_EQ(parts.size(), 1U);
  EXPECT_TRUE(parts[0].ends_with("libcudnn_ops_infer.so.8"));
}

TEST(OtherLibraries, AreRefusedBesideARuntimeOfAnotherMajorUnlessMirroredOrAskedFor) {
  World world;
  world.point("CUHITCH_PATH", "lib/12");
  world.library("lib/12/libcutensor.so.2");
  world.library("lib/12/libcublas.so.12");
  world.settled.runtime = {13, 0};
  EXPECT_PRED2(contains, world.reason(Component::cutensor, "lib/12/libcutensor.so.2"),
               "it is for CUDA 12, and the runtime that is loaded is 13");
  EXPECT_EQ(world.best(Component::cublas), "lib/12/libcublas.so.12");
  world.variables["CUHITCH_CUDA_VERSION"] = "12";
  EXPECT_EQ(world.best(Component::cutensor), "lib/12/libcutensor.so.2");
}

TEST(TensorRt, KeepsItsCudaMajorAmongTheRecordsOfAWholeInstall) {
  World world;
  world.settings.python_paths = {world.root / "site"};
  world.library("site/tensorrt_libs/libnvinfer.so.10");
  for (const char* name : {"", "_cu13", "_cu13_bindings", "_cu13_libs", "_lean_cu12_libs"})
    add_record(world, std::string("tensorrt") + name + "-10.13.2.6");
  EXPECT_EQ(cuda_major(world, Component::nvinfer), 13);
}

TEST(Cudnn, ComesBeforeItsJitBuild) {
  World world;
  world.settings.python_paths = {world.root / "site"};
  world.library("site/nvidia/cudnn/lib/libcudnn.so.9");
  world.library("site/nvidia/cudnn_jit/lib/libcudnn.so.9");
  add_record(world, "nvidia_cudnn_cu13-9.13.0.50");
  add_record(world, "nvidia_cudnn_jit_cu13-9.27.0.42");
  EXPECT_EQ(world.best(Component::cudnn), "site/nvidia/cudnn/lib/libcudnn.so.9");
}

TEST(Cusparselt, OnWindowsHasTheVersionOfItsWheelAndNotOfItsName) {
  World world(System::windows);
  world.settings.python_paths = {world.root / "site"};
  world.library("site/nvidia/cu13/bin/x64/cusparseLt_13.dll");
  add_record(world, "nvidia_cusparselt_cu13-0.10.0");
  const auto search = world.search(Component::cusparselt);
  EXPECT_EQ(to_string(search.verdicts.at(0).finding.candidate.version), "0.10");
}

TEST(HeadersOfWheels, ArePutTogetherFromAFolderForEachWheel) {
  World world;
  for (const char* name : {"nvrtc", "runtime", "cccl_11", "cccl"})
    world.settings.python_paths.push_back(world.root / name);
  world.library("nvrtc/nvidia/cuda_nvrtc/lib/libnvrtc.so.12");
  world.library("runtime/nvidia/cuda_runtime/lib/libcudart.so.12");
  world.headers("runtime/nvidia/cuda_runtime/include", 12090);
  for (const std::string root : {"cccl_11", "cccl"})
    world.root.write(root + "/nvidia/cuda_cccl/include/cuda/std/cstdint", "");
  world.root.write("cccl_11/nvidia_cuda_cccl_cu11-11.8.89.dist-info/RECORD", "");
  world.root.write("cccl/nvidia_cuda_cccl_cu12-12.9.27.dist-info/RECORD", "");
  EXPECT_EQ(world.include_dirs(),
            (Texts{"runtime/nvidia/cuda_runtime/include", "cccl/nvidia/cuda_cccl/include"}));

  world.library("nvrtc/nvidia/cu13/lib/libnvrtc.so.13");
  world.root.write("cccl/nvidia/cu13/include/cccl/cuda/std/cstdint", "");
  world.variables["CUHITCH_CUDA_VERSION"] = "13";
  EXPECT_EQ(world.include_dirs(), Texts{"cccl/nvidia/cu13/include/cccl"});
}

TEST(Advice, NamesThePackageThatWouldBeTakenHere) {
  World world;
  const auto advice = [&](Component component) {
    return hitch::loader::installation_advice(world.search(component));
  };
  EXPECT_PRED2(contains, advice(Component::cudnn), "gives in CUHITCH_PATH");
  world.settings.python_paths = {world.root / "site"};
  EXPECT_EQ(advice(Component::cudnn), R"(Install cuDNN, or run "pip install nvidia-cudnn-cu12".)");
  world.library("site/nvidia/cu13/lib/libcudart.so.13");
  EXPECT_PRED2(contains, advice(Component::cudnn), "install nvidia-cudnn-cu13\"");
  EXPECT_PRED2(contains, advice(Component::cufft), "install nvidia-cufft\"");
  world.root.write("site/nvidia/cu13/lib/libcufft.so.12", "");
  world.settled.runtime = {13, 0};
  EXPECT_PRED2(contains, advice(Component::cufft), "--force-reinstall nvidia-cufft\"");
  world.settings.majors[Component::cufftw] = 11;
  EXPECT_PRED2(contains, advice(Component::cufftw), "'nvidia-cufft-cu12==11.*'");
  world.settled.driver = {11, 8};
  EXPECT_PRED2(contains, advice(Component::nccl), "nvidia-nccl-cu11");
}

TEST(NvJitLink, IsTheNewestOfItsMajorUnlessAnotherIsGiven) {
  World world;
  world.settings.python_paths = {world.root / "site"};
  world.library("site/nvidia/nvjitlink/lib/libnvJitLink.so.12");
  add_record(world, "nvidia_nvjitlink_cu12-12.1.105");
  world.library("usr/local/cuda/lib64/libnvJitLink.so.12.6.85");
  EXPECT_EQ(world.best(Component::nvjitlink), "usr/local/cuda/lib64/libnvJitLink.so.12.6.85");
  world.point("CUHITCH_PATH", "site");
  EXPECT_EQ(world.best(Component::nvjitlink), "site/nvidia/nvjitlink/lib/libnvJitLink.so.12");
}

#ifndef _WIN32

TEST(AnExecutableStack, InAPartIsNotedWhereGlibcRefusesIt) {
  World world;
  world.point("CUHITCH_PATH", "lib");
  world.library("lib/libnvinfer.so.10");
  // The segment that would be loaded becomes PT_GNU_STACK, with every right.
  std::string part = images::elf("");
  images::put(part, 64, 4, 0x6474e551);
  images::put(part, 68, 4, 7);
  world.root.write("lib/libnvinfer_builder_resource.so.10.7.0", part);
  world.machine.glibc_release = "2.40";
  EXPECT_EQ(world.search(Component::nvinfer).notes, Texts{});
  world.machine.glibc_release = "2.41";
  EXPECT_PRED2(contains, world.search(Component::nvinfer).notes.at(0),
               "resource.so.10.7.0 asks for an executable stack");
}

TEST(RunPaths, StandAroundLdLibraryPathAsForTheSystemLoader) {
  World world;
  world.machine.program_paths = {world.root / "app/program"};
  world.library("app/lib/libcudart.so.12");
  world.library("listed/libcudart.so.12");
  world.point("LD_LIBRARY_PATH", "listed");
  world.machine.run_paths = {"relative:$ORIGIN/lib", ""};
  EXPECT_EQ(world.best(Component::runtime), "app/lib/libcudart.so.12");
  world.machine.run_paths = {"", "${ORIGIN}/lib"};
  EXPECT_EQ(world.best(Component::runtime), "listed/libcudart.so.12");
  world.variables.clear();
  EXPECT_EQ(world.best(Component::runtime), "app/lib/libcudart.so.12");
}

TEST(AToolkit, IsKnownByItsNvccOnPath) {
  World world;
  world.library("apps/kit/lib64/libcudart.so.12");
  world.root.write("apps/kit/bin/nvcc", "");
  std::filesystem::create_symlink("../apps/kit/bin/nvcc", world.root.make_folder("bin") + "/nvcc");
  EXPECT_EQ(world.best(Component::runtime), "");
  world.point("PATH", "bin");
  EXPECT_EQ(world.best(Component::runtime), "apps/kit/lib64/libcudart.so.12");
}

TEST(ACompatDriver, FirstInLdLibraryPathWinsIfItIsNewerAndMaySuitTheGpu) {
  World world;
  const auto put = [&](const std::string& folder, const std::string& release) {
    world.library(folder + "/libcuda.so." + release);
    std::filesystem::create_symlink("libcuda.so." + release,
                                    world.root / (folder + "/libcuda.so.1"));
  };
  put("kit/compat", "595.45.04");
  put("host", "575.57.08");
  const auto best_with = [&](const char* first, const char* second) {
    world.variables["LD_LIBRARY_PATH"] = world.root / first + ":" + world.root / second;
    return world.best(Component::driver);
  };
  EXPECT_EQ(best_with("kit/compat", "host"), "kit/compat/libcuda.so.1");
  world.kernel_module("575.57.08");
  EXPECT_EQ(best_with("kit/compat", "host"), "kit/compat/libcuda.so.1");
  EXPECT_EQ(best_with("host", "kit/compat"), "host/libcuda.so.1");
  world.kernel_module("575.57.08", "NVIDIA GeForce RTX 3060");
  EXPECT_EQ(best_with("kit/compat", "host"), "host/libcuda.so.1");
  world.kernel_module("600.10");
  EXPECT_EQ(best_with("kit/compat", "host"), "host/libcuda.so.1");
}

TEST(ACompatDriver, FirstInLdLibraryPathWinsOnAJetson) {
  World world(System::linux_gnu, Processor::aarch64);
  world.library("usr/lib/aarch64-linux-gnu/tegra/libcuda.so.1");
  world.library("usr/local/cuda/compat/libcuda.so.1");
  EXPECT_EQ(world.best(Component::driver), "usr/lib/aarch64-linux-gnu/tegra/libcuda.so.1");
  world.point("LD_LIBRARY_PATH", "usr/local/cuda/compat");
  EXPECT_EQ(world.best(Component::driver), "usr/local/cuda/compat/libcuda.so.1");
}

#endif

}  // namespace
