// Streams, events and graphs, and random sequences of calls.
#include <array>
#include <atomic>
#include <cstdio>
#include <random>
#include <thread>
#include <utility>

#include "transcript.hpp"

using transcript::must;
using transcript::turn;

namespace {

void count_call(void* count) {
  ++*static_cast<int*>(count);
}

// Keeps a stream busy for as long as it lives.
class Held {
 public:
  explicit Held(cudaStream_t stream) : stream_(stream) {
    const auto wait = [](void* flag) { static_cast<std::atomic<bool>*>(flag)->wait(false); };
    must(cudaLaunchHostFunc(stream, wait, &is_over_));
  }

  ~Held() {
    is_over_ = true;
    is_over_.notify_all();
    cudaStreamSynchronize(stream_);
  }

 private:
  cudaStream_t stream_;
  std::atomic<bool> is_over_{false};
};

std::size_t node_count(cudaGraph_t graph) {
  std::size_t count = 0;
  if (graph != nullptr) cuGraphGetNodes(graph, nullptr, &count);
  return count;
}

// One thread's calls, on objects of its own, so that other threads cannot change the answers.
class Wanderer {
 public:
  explicit Wanderer(unsigned seed) : random_(seed) {}

  std::string run(int steps) {
    std::string lines;
    for (int step = 0; step < steps; ++step) {
      const unsigned choice = below(20);
      const int code = choice < 10 ? use_memory(choice) : use_the_rest(choice);
      CUcontext current = nullptr;
      cuCtxGetCurrent(&current);
      lines +=
          "step" +
          transcript::joined({step, choice, "=>", code, cudaPeekAtLastError(), current, seen_}) +
          "\n";
    }
    return lines;
  }

 private:
  static constexpr std::size_t size = 4096;

  unsigned below(unsigned limit) { return static_cast<unsigned>(random_() % limit); }

  // Waits, so that the next call may use another stream.
  int finished(cudaError_t code) {
    return code != cudaSuccess ? code : cudaStreamSynchronize(stream_);
  }

  int use_memory(unsigned choice) {
    void*& block = blocks_[below(blocks_.size())];
    const std::size_t count = below(4) == 0 ? 0 : below(size);
    const auto kind = [&](cudaMemcpyKind right) {
      return std::array{right, right, cudaMemcpyDefault, cudaMemcpyKind(7)}[below(4)];
    };
    switch (choice) {
      case 0:
      case 1:
        if (block != nullptr) return cudaMallocManaged(&unused_, count + 1, 0);
        if (const int code =
                below(2) == 0 ? cudaMalloc(&block, size) : cudaMallocAsync(&block, size, stream_))
          return code;
        return finished(cudaMemsetAsync(block, 0, size, stream_));
      case 2:
        return cudaFree(std::exchange(block, nullptr));
      case 3:
        return cudaFree(host_.data());
      case 4:
        return finished(cudaMemsetAsync(block, static_cast<int>(below(999)), count, stream_));
      case 5:
        return finished(
            cudaMemcpyAsync(block, host_.data(), count, kind(cudaMemcpyHostToDevice), stream_));
      case 6:
        return finished(cudaMemset2DAsync(block, 64, 3, below(80), 9, stream_));
      case 7:
        return cudaMemcpy2D(host_.data(), 32, block, 64, below(40), 8,
                            kind(cudaMemcpyDeviceToHost));
      default: {
        const int code = cudaMemcpy_ptds(host_.data(), block, count, kind(cudaMemcpyDeviceToHost));
        seen_ = transcript::digest(host_.data(), size);
        return code;
      }
    }
  }

  int use_the_rest(unsigned choice) {
    int device = 0;
    switch (choice) {
      case 10:
        return cudaSetDevice(below(3) == 0 ? 999 : 0);
      case 11:
        return cudaGetDevice(&device);
      case 12:
        return cuCtxSetCurrent(nullptr);
      case 13:
        return cudaGetLastError();
      case 14:
        if (stream_ != nullptr) return cudaStreamDestroy(std::exchange(stream_, nullptr));
        return cudaStreamCreateWithFlags(&stream_, below(3));
      case 15:
        if (event_ != nullptr) return cudaEventDestroy(std::exchange(event_, nullptr));
        return cudaEventCreateWithFlags(&event_, below(9));
      case 16:
        return cudaEventRecord(event_, stream_);
      case 17:
        return cudaStreamWaitEvent(cudaStreamPerThread, event_, 0);
      case 18:
        return cudaEventSynchronize(event_);
      default:
        return cudaDeviceSynchronize();
    }
  }

  std::mt19937 random_;
  std::array<void*, 3> blocks_{};
  void* unused_ = nullptr;
  std::array<char, size> host_{};
  cudaStream_t stream_ = nullptr;
  cudaEvent_t event_ = nullptr;
  std::uint64_t seen_ = 0;
};

}  // namespace

SECTION(random) {
  std::array<std::string, 6> lines;
  std::vector<std::thread> threads;
  auto seed = static_cast<unsigned>(std::stoi(words.at(0)) * lines.size());
  for (std::string& own : lines)
    threads.emplace_back([&own, seed = seed++] { own = Wanderer(seed).run(1000); });
  for (std::thread& thread : threads) thread.join();
  for (const std::string& own : lines) std::fputs(own.c_str(), stdout);
}

SECTION(streams) {
  for (const unsigned flags : {0, 1, 2, 3, 4, 6, 8}) {
    cudaStream_t stream = nullptr;
    cudaEvent_t event = nullptr;
    cudaIpcEventHandle_t handle{};
    unsigned read = 77;
    int number = 77;
    float time = -1;
    turn({flags});
    ALONE(cudaStreamCreateWithFlags(&stream, flags), stream);
    ALONE(cudaStreamGetFlags(stream, &read), read);
    ALONE(cudaStreamDestroy(stream));
    ALONE(cudaStreamCreateWithPriority(&(stream = nullptr), flags, -99), stream);
    ALONE(cudaStreamGetPriority(stream, &number), number);
    ALONE(cudaStreamGetDevice(stream, &number), number);
    ALONE(cudaEventCreateWithFlags(&event, flags), event);
    ALONE(cudaEventQuery(event));
    ALONE(cudaEventElapsedTime(&time, event, event), time);
    ALONE(cudaEventRecordWithFlags(event, stream, flags));
    ALONE(cudaEventRecord(event, stream));
    ALONE(cudaStreamWaitEvent(stream, event, flags));
    ALONE(cudaEventSynchronize(event));
    ALONE(cudaEventElapsedTime(&time, event, event), time);
    ALONE(cudaEventElapsedTime(nullptr, event, event));
    ALONE(cudaIpcGetEventHandle(&handle, event));
    ALONE(cudaEventDestroy(event));
    ALONE(cudaStreamDestroy(stream));
  }
  cudaStream_t stream = nullptr;
  cudaEvent_t event = nullptr;
  int calls = 0;
  turn({});
  ALONE(cudaStreamCreate(&stream));
  ALONE(cudaEventCreate(&event));
  ALONE(cudaStreamDestroy(cudaStreamLegacy));
  ALONE(cudaStreamDestroy(cudaStreamPerThread));
  const auto add_code = [](cudaStream_t, cudaError_t code, void* sum) {
    *static_cast<int*>(sum) += 1 + code;
  };
  ALONE(cudaStreamAddCallback(stream, add_code, &calls, 1));
  ALONE(cudaStreamAddCallback(stream, add_code, &calls, 0), cudaStreamSynchronize(stream), calls);
  ALONE(cudaLaunchHostFunc(stream, count_call, &calls), cudaStreamSynchronize(stream), calls);
  for (int attribute = 0; attribute < 16; ++attribute) {
    cudaStreamAttrValue value{};
    if (attribute == cudaStreamAttributeSynchronizationPolicy)
      value.syncPolicy = cudaSyncPolicyYield;
    turn({attribute});
    ALONE(cudaStreamSetAttribute(stream, cudaStreamAttrID(attribute), &value));
    ALONE(cudaStreamGetAttribute(stream, cudaStreamAttrID(attribute), &(value = {})),
          value.syncPolicy);
  }
  turn({"busy"});
  const Held held(cudaStreamPerThread);
  float time = 0;
  HERE(cudaStreamQuery(stream));
  HERE(cudaStreamQuery_ptsz(nullptr));
  HERE(cudaEventRecord_ptsz(event, nullptr));
  HERE(cudaEventQuery(event));
  HERE(cudaEventElapsedTime(&time, event, event));
  HERE((cudaSetDevice(999), cudaEventQuery(event)));
  ALONE(cudaStreamQuery_ptsz(nullptr));
}

// A capture of the thread's own stream shows which default stream each form takes.
SECTION(default_streams) {
  void* block = nullptr;
  must(cudaMalloc(&block, 4096));
  void* half = static_cast<char*>(block) + 2048;
  const cudaMemcpy3DParms copy{nullptr,          {},        {block, 64, 0, 4}, nullptr, {},
                               {half, 64, 0, 4}, {8, 2, 2}, cudaMemcpyDefault};
  const auto captured = [] {
    cudaGraph_t graph = nullptr;
    const cudaError_t code = cudaStreamEndCapture_ptsz(nullptr, &graph);
    must(cudaStreamBeginCapture_ptsz(nullptr, cudaStreamCaptureModeGlobal));
    cudaGetLastError();
    return transcript::joined({code, node_count(graph)});
  };
  must(cudaStreamBeginCapture(cudaStreamPerThread, cudaStreamCaptureModeGlobal));
  for (int kind = 1; kind <= cudaMemcpyDefault; ++kind) {
    turn({kind});
    HERE(cudaMemcpyAsync_ptsz(half, block, 8, cudaMemcpyKind(kind), nullptr), captured());
    HERE(cudaMemcpyAsync(half, block, 8, cudaMemcpyKind(kind), nullptr), captured());
    HERE(cudaMemcpy_ptds(half, block, 8, cudaMemcpyKind(kind)), captured());
    HERE(cudaMemcpy(half, block, 8, cudaMemcpyKind(kind)), captured());
  }
  turn({});
  HERE(cudaMemcpy3DAsync_ptsz(&copy, nullptr), captured());
  HERE(cudaMemcpy3DAsync(&copy, nullptr), captured());
  HERE(cudaMemcpyPeerAsync(half, 0, block, 0, 8, cudaStreamPerThread), captured());
  HERE(cudaMemsetAsync_ptsz(block, 0, 8, nullptr), captured());
  HERE(cudaMemsetAsync_ptsz(block, 0, 8, cudaStreamLegacy), captured());
  HERE(cudaMemset_ptds(block, 0, 8), captured());
  HERE(cudaMemset(block, 0, 8), captured());
  HERE(cudaMemset3DAsync_ptsz({block, 64, 0, 4}, 0, {8, 2, 3}, nullptr), captured());
  HERE(cudaMemset3DAsync_ptsz({block, 64, 0, 4}, 0, {8, 4, 3}, nullptr), captured());
  HERE(cudaMallocAsync_ptsz(&half, 8, nullptr), captured());
  HERE(cudaMalloc(&half, 8), captured());
  HERE(cudaFree(nullptr), captured());
  HERE(cudaSetDevice(0), captured());
  HERE(cudaDeviceSynchronize(), captured());
  HERE(cudaStreamSynchronize_ptsz(nullptr), captured());
}

SECTION(graphs) {
  cudaStream_t stream = nullptr;
  cudaEvent_t event = nullptr;
  int* value = nullptr;
  int calls = 0;
  must(cudaStreamCreate(&stream));
  must(cudaEventCreate(&event));
  must(cudaMallocHost(reinterpret_cast<void**>(&value), sizeof *value));
  std::array<cudaGraph_t, 3> graphs{};
  cudaStreamCaptureStatus status{};
  HERE(cudaStreamBeginCapture(nullptr, cudaStreamCaptureModeGlobal));
  HERE(cudaStreamEndCapture(stream, graphs.data()));
  for (int index = 0; index < 3; ++index) {
    std::size_t count = 77;
    turn({index});
    HERE(cudaStreamBeginCapture(stream, cudaStreamCaptureMode(index)));
    HERE(cudaStreamBeginCapture(stream, cudaStreamCaptureMode(index)));
    HERE(cudaMemsetAsync(value, index + 1, sizeof *value, stream));
    if (index < 2) HERE(cudaLaunchHostFunc(stream, count_call, &calls));
    ALONE(cudaStreamIsCapturing(stream, &status), status);
    HERE(cudaStreamIsCapturing(nullptr, &status));
    HERE(cudaStreamGetCaptureInfo(stream, &status, nullptr, nullptr, nullptr, nullptr, &count),
         status, count);
    HERE(cudaStreamEndCapture(stream, &graphs[index]), node_count(graphs[index]));
  }
  cudaGraphExec_t ready = nullptr;
  cudaGraphExecUpdateResultInfo update{};
  turn({});
  ALONE(cudaGraphInstantiate(&ready, graphs[0], 1U << 20U), ready);
  ALONE(cudaGraphInstantiate(&ready, graphs[0], 0), ready);
  ALONE(cudaGraphUpload(ready, stream));
  for (cudaGraph_t graph : graphs) {
    ALONE(cudaGraphExecUpdate(ready, graph, &update), update.result, update.errorNode);
    ALONE(cudaGraphLaunch(ready, stream), cudaStreamSynchronize(stream), *value, calls);
  }
  ALONE(cudaGraphExecUpdate(ready, graphs[0], nullptr));
  ALONE(cudaGraphExecDestroy(ready));
  cudaGraph_t graph = nullptr;
  std::array<cudaGraphNode_t, 6> nodes{};
  cudaHostNodeParams host{count_call, &calls};
  cudaMemAllocNodeParams allocation{};
  allocation.poolProps.allocType = cudaMemAllocationTypePinned;
  allocation.poolProps.location.type = cudaMemLocationTypeDevice;
  allocation.bytesize = 256;
  std::size_t count = 0;
  ALONE(cudaGraphCreate(&graph, 1), graph);
  ALONE(cudaGraphCreate(&graph, 0), graph);
  ALONE(cudaGraphAddEmptyNode(nodes.data(), graph, nullptr, 0));
  ALONE(cudaGraphAddHostNode(&nodes[1], graph, nodes.data(), 1, &host));
  ALONE(cudaGraphAddEventRecordNode(&nodes[2], graph, &nodes[1], 1, event));
  ALONE(cudaGraphAddChildGraphNode(&nodes[3], graph, &nodes[2], 1, graphs[1]));
  ALONE(cudaGraphAddMemAllocNode(&nodes[4], graph, nullptr, 0, &allocation), allocation.dptr);
  ALONE(cudaGraphAddMemFreeNode(&nodes[5], graph, &nodes[4], 1, allocation.dptr));
  ALONE(cudaGraphAddDependencies(graph, &nodes[3], &nodes[4], nullptr, 1));
  ALONE(cudaGraphAddDependencies(graph, &nodes[3], &nodes[4], nullptr, 1));
  ALONE(cudaGraphGetEdges(graph, nullptr, nullptr, nullptr, &count), count);
  ALONE(cudaGraphHostNodeGetParams(nodes[1], &(host = {})), host.userData == &calls);
  for (cudaGraphNode_t node : nodes) {
    cudaGraphNodeType type{};
    ALONE(cudaGraphNodeGetType(node, &type), type);
  }
  cudaGraphInstantiateParams settings{};
  ALONE(cudaGraphInstantiateWithParams(&ready, graph, &settings), settings.result_out);
  ALONE(cudaGraphLaunch_ptsz(ready, nullptr), cudaStreamSynchronize_ptsz(nullptr), calls);
  ALONE(cudaGraphDestroy(graph));
}
