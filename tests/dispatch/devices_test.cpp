#include <array>

#include "dispatch/recorded.hpp"
#include "fakes/recording/device_members.h"

namespace recorded {
namespace {

template <class Member>
std::string bytes_of(const Member& member) {
  return {reinterpret_cast<const char*>(&member), sizeof member};
}

TEST(DeviceProperties, ArriveMemberByMemberAndStayWithinTheStruct) {
  for (const int runtime : {11000, 11080, 12020, 12090}) {
    on({runtime, 13000}, [] {
      auto pair = dirty<std::array<cudaDeviceProp, 2>>();
      const cudaDeviceProp& got = pair[0];
      ASSERT_EQ(cudaGetDeviceProperties(pair.data(), 1), cudaSuccess) << cuhitch_last_error();
      std::vector<std::string> members;
#define COLLECT(member) members.push_back(bytes_of(got.member));
      FOR_EACH_DEVICE_MEMBER(COLLECT)
      for (std::size_t index = 0; index < members.size(); ++index) {
        EXPECT_EQ(members[index], std::string(members[index].size(), static_cast<char>(index + 1)));
      }
      EXPECT_EQ(got.hostRegisterSupported, 1000 + cudaDevAttrHostRegisterSupported);
      EXPECT_EQ(got.hostNumaMultinodeIpcSupported, 1000 + cudaDevAttrHostNumaMultinodeIpcSupported);
      EXPECT_EQ(got.reserved[55], 0);
      EXPECT_EQ(bytes_of(pair[1]), std::string(sizeof got, 0x5a));

      EXPECT_EQ(cudaGetDeviceProperties(nullptr, 0), cudaErrorInvalidValue);
      EXPECT_EQ(cudaGetDeviceProperties(pair.data(), 2), cudaErrorInvalidDevice);
    });
  }
}

TEST(DeviceProperties, ThatAnOldDriverDoesNotKnowReadAsAbsent) {
  on({11080, 11040}, [] {
    auto got = dirty<cudaDeviceProp>();
    ASSERT_EQ(cudaGetDeviceProperties(&got, 0), cudaSuccess);
    EXPECT_EQ(got.mpsEnabled, 0);
    EXPECT_EQ(got.hostNumaId, -1);
  });
}

TEST(ChooseDevice, TakesTheMembersWhereEachVersionHasThem) {
  for (const int runtime : {11080, 12090}) {
    on({runtime, 13000}, [] {
      cudaDeviceProp wanted{};
      wanted.major = 8;
      wanted.multiProcessorCount = 132;
      wanted.l2CacheSize = 50;
      int device = -1;
      EXPECT_TRUE(passed_on(cudaChooseDevice(&device, &wanted), "cudaChooseDevice(8, 132, 50, 0)"));
      EXPECT_EQ(device, 1);
      wanted.clusterLaunch = 1;
      EXPECT_EQ(cudaChooseDevice(&device, &wanted), cudaErrorNotSupported);
    });
  }
}

TEST(Attributes, ThatAVersionLacksAreNotLeftovers) {
  for (const int runtime : {11080, 12090, 13000}) {
    on({runtime, 13000}, [&] {
      auto pointer = dirty<cudaPointerAttributes>();
      EXPECT_TRUE(
          passed_on(cudaPointerGetAttributes(&pointer, id(2)), "cudaPointerGetAttributes(2)"));
      EXPECT_EQ(pointer.device, filled);
      EXPECT_EQ(pointer.localityDomainOrdinal, -1);
      auto function = dirty<cudaFuncAttributes>();
      EXPECT_TRUE(passed_on(cudaFuncGetAttributes(&function, id(3)), "cudaFuncGetAttributes(3)"));
      EXPECT_EQ(function.numRegs, filled);
      EXPECT_EQ(function.requiredClusterWidth, runtime < 12000 ? 0 : filled);
    });
  }
}

TEST(Attributes, ThatWereRenumberedAreAskedByTheirOldNumber) {
  on({11000, 11040}, [] {
    const auto asked = [](CUdevice_attribute attribute) {
      int value = 0;
      EXPECT_EQ(cuDeviceGetAttribute(&value, attribute, 0), CUDA_SUCCESS);
      return value;
    };
    EXPECT_EQ(asked(CU_DEVICE_ATTRIBUTE_CAN_USE_64_BIT_STREAM_MEM_OPS), 93);
    EXPECT_EQ(asked(CU_DEVICE_ATTRIBUTE_CAN_USE_STREAM_WAIT_VALUE_NOR), 94);
    EXPECT_EQ(asked(CU_DEVICE_ATTRIBUTE_WARP_SIZE), 10);
  });
}

TEST(ContextCreation, UsesTheOldestSymbolThatCanDoIt) {
  for (const int driver : {11000, 11040, 12020}) {
    on({11000, driver}, [&] {
      CUcontext context = nullptr;
      EXPECT_TRUE(passed_on(cuCtxCreate(&context, nullptr, 4, 1), "cuCtxCreate_v2(4, 1)"));
      EXPECT_EQ(context, id(7));

      CUexecAffinityParam affinity{};
      affinity.param.smCount.val = 16;
      CUctxCreateParams params{&affinity, 1, nullptr};
      const CUresult code = cuCtxCreate(&context, &params, 4, 1);
      EXPECT_TRUE(driver < 11040 ? refused(code, "11.4")
                                 : passed_on(code, "cuCtxCreate_v3(16, 1, 4, 1)"));
      params.cigParams = id<CUctxCigParam*>(1);
      EXPECT_TRUE(refused(cuCtxCreate(&context, &params, 4, 1), "cigParams need CUDA 12.5"));
    });
  }
}

TEST(Shares, HaveZerosInTheMembersThatTheDriverLacks) {
  for (const int driver : {12090, 13000}) {
    on({12090, driver}, [&] {
      constexpr auto type = CU_DEV_RESOURCE_TYPE_SM;
      auto shares = dirty<std::array<CUdevResource, 6>>();
      EXPECT_TRUE(passed_on(cuDeviceGetDevResource(2, shares.data(), type),
                            "cuDeviceGetDevResource(2, 1)"));
      EXPECT_TRUE(passed_on(cuCtxGetDevResource(id<CUcontext>(3), &shares[1], type),
                            "cuCtxGetDevResource(3, 1)"));
      EXPECT_TRUE(passed_on(cuGreenCtxGetDevResource(id<CUgreenCtx>(4), &shares[2], type),
                            "cuGreenCtxGetDevResource(4, 1)"));
      unsigned count = 2;
      shares[5].sm.smCount = 132;
      EXPECT_TRUE(
          passed_on(cuDevSmResourceSplitByCount(&shares[3], &count, &shares[5], &shares[5], 1, 8),
                    "cuDevSmResourceSplitByCount(2, 132, 1, 8)"));
      for (const CUdevResource& share : shares) {
        EXPECT_EQ(share.sm.smCount, static_cast<unsigned>(filled));
        EXPECT_EQ(share.sm.smCoscheduledAlignment, driver < 13000 ? 0 : share.sm.smCount);
        EXPECT_EQ(share.sm.flags, 0U);
        EXPECT_EQ(share.nextResource, nullptr);
      }
      EXPECT_EQ(cuDevSmResourceSplitByCount(nullptr, &count, shares.data(), nullptr, 0, 8), 0);
    });
  }
}

template <class Share, class Group, class Split>
void expect_no_locality(Split split, const std::string& name) {
  std::array<Group, 2> groups{};
  groups[0].smCount = 8;
  const auto call = [&] {
    return split(id<Share*>(1), 2, id<Share*>(3), id<Share*>(4), 5, groups.data());
  };
  groups[1].flags = CU_DEV_SM_RESOURCE_GROUP_BACKFILL;
  EXPECT_TRUE(passed_on(call(), name + "(1, 2, 3, 4, 5, 8)"));
  groups[1].flags = CU_DEV_SM_RESOURCE_GROUP_LOCALITY_DOMAIN_ID;
  EXPECT_TRUE(refused(call(), "locality domain needs CUDA 13.4"));
}

TEST(Shares, InALocalityDomainAreRefused) {
  on({13020, 13020}, [] {
    expect_no_locality<CUdevResource, CU_DEV_SM_RESOURCE_GROUP_PARAMS>(cuDevSmResourceSplit,
                                                                       "cuDevSmResourceSplit");
    expect_no_locality<cudaDevResource, cudaDevSmResourceGroupParams>(cudaDevSmResourceSplit,
                                                                      "cudaDevSmResourceSplit");
  });
}

TEST(Checkpoints, RefuseMembersThatTheVersionWouldIgnore) {
  for (const int driver : {12090, 13000}) {
    on({12090, driver}, [&] {
      CUcheckpointCustomStorageInfo* storage = nullptr;
      CUcheckpointCheckpointArgs save{};
      EXPECT_TRUE(passed_on(cuCheckpointProcessCheckpoint(7, &save),
                            "cuCheckpointProcessCheckpoint(7, 1)"));
      save.customStorageInfo_out = &storage;
      EXPECT_TRUE(refused(cuCheckpointProcessCheckpoint(7, &save), "13.4"));

      EXPECT_TRUE(
          passed_on(cuCheckpointProcessRestore(7, nullptr), "cuCheckpointProcessRestore(7, 0)"));
      CUcheckpointRestoreArgs restore{};
      restore.gpuPairsCount = 1;
      const CUresult code = cuCheckpointProcessRestore(7, &restore);
      EXPECT_TRUE(driver < 13000 ? refused(code, "gpuPairs need CUDA 13.0")
                                 : passed_on(code, "cuCheckpointProcessRestore(7, 1)"));
      restore.gpuPairsCount = 0;
      restore.customStorageInfo_out = &storage;
      EXPECT_TRUE(refused(cuCheckpointProcessRestore(7, &restore), "13.4"));
    });
  }
}

TEST(EntryPoints, ThatAreMissingAreASuccessWithANullAddress) {
  on({11080, 11040}, [] {
    void* address = id(1);
    auto status = CU_GET_PROC_ADDRESS_SUCCESS;
    EXPECT_TRUE(passed_on(cuGetProcAddress("cuNone", &address, 11030, 2, &status),
                          "cuGetProcAddress(11030, 2)"));
    EXPECT_EQ(address, nullptr);
    EXPECT_EQ(status, CU_GET_PROC_ADDRESS_SYMBOL_NOT_FOUND);

    auto found = cudaDriverEntryPointSuccess;
    EXPECT_TRUE(passed_on(cudaGetDriverEntryPoint("cuNone", &address, 0, &found),
                          "cuGetProcAddress(11040, 0)"));
    EXPECT_EQ(found, cudaDriverEntryPointSymbolNotFound);
    EXPECT_EQ(cudaGetDriverEntryPoint("cuInit", &address, 0, &found), cudaSuccess);
    EXPECT_EQ(found, cudaDriverEntryPointSuccess);
    EXPECT_EQ(address, id(8));
  });
}

TEST(EntryPoints, AreNeverGivenWithAnOlderPrototype) {
  on({12020, 13000}, [] {
    void* address = nullptr;
    auto found = cudaDriverEntryPointSuccess;
    for (const char* name : {"cuCtxCreate", "cuGraphGetEdges", "cuCtxSynchronize"}) {
      EXPECT_TRUE(refused(cudaGetDriverEntryPoint(name, &address, 0, &found), "older prototype"))
          << name;
    }
    EXPECT_TRUE(passed_on(cudaGetDriverEntryPoint("cuMemPoolCreate", &address, 1, &found),
                          "cudaGetDriverEntryPoint(15, 1)"));
  });
}

// Asks at the headers' version, as NVIDIA's guide does.
std::string look_up(const char* name) {
  void* address = id(1);
  auto status = CU_GET_PROC_ADDRESS_SUCCESS;
  EXPECT_EQ(cuGetProcAddress(name, &address, CUDA_VERSION, 0, &status), CUDA_SUCCESS);
  EXPECT_EQ(status,
            address ? CU_GET_PROC_ADDRESS_SUCCESS : CU_GET_PROC_ADDRESS_VERSION_NOT_SUFFICIENT);
  return (address != nullptr ? "given by " : "refused after ") + calls();
}

TEST(EntryPoints, OfANewerVersionAreGivenOnlyWhereThePrototypeIsTheSame) {
  on({12020, 12020}, [] {
    EXPECT_EQ(look_up("cuMemAlloc"), "given by cuGetProcAddress_v2(12020, 0)");
    EXPECT_EQ(look_up("cuCtxCreate"), "refused after cuGetProcAddress_v2(12020, 0)");
  });
  on({13000, 13000}, [] {
    EXPECT_EQ(look_up("cuCtxCreate"), "given by cuGetProcAddress_v2(13000, 0)");
    EXPECT_EQ(look_up("cuLaunchHostFunc"), "refused after cuGetProcAddress_v2(13000, 0)");
  });
}

TEST(EntryPoints, ByVersionComeFromTheDriverOnEveryRuntime) {
  on({11080, 13000}, [] {
    void* address = nullptr;
    EXPECT_TRUE(
        passed_on(cudaGetDriverEntryPointByVersion("cuCtxCreate", &address, CUDART_VERSION, 0),
                  "cudaGetDeviceCount(0) cuGetProcAddress_v2(13000, 0)"));
    EXPECT_EQ(address, id(8));
    EXPECT_TRUE(passed_on(cudaGetDriverEntryPointByVersion_ptsz("cuMemcpy", &address, 12040, 0),
                          "cudaGetDeviceCount(0) cuGetProcAddress_v2(12040, 2)"));
  });
}

TEST(ARefusal, ReachesCudaGetLastErrorOnce) {
  on({11080, 13000}, [] {
    const cudaMemLocation numa{cudaMemLocationTypeHostNuma, {0}};
    EXPECT_TRUE(refused(cudaMemPrefetchAsync(id(16), 4, numa, 0, nullptr), "loaded 11.8"));
    EXPECT_EQ(cudaPeekAtLastError(), cudaErrorNotSupported);
    EXPECT_EQ(cudaGetLastError(), cudaErrorNotSupported);
    EXPECT_EQ(cudaGetLastError(), cudaSuccess);
  });
}

}  // namespace
}  // namespace recorded
