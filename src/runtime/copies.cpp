#include "runtime/copies.hpp"

#include "runtime/arrays.hpp"
#include "runtime/contexts.hpp"

namespace hitch::runtime {
namespace {

// One end of a copy: an array, or else linear memory. `at.x` counts bytes.
struct End {
  bool is_array = false;
  cudaArray_const_t array = nullptr;
  const void* address = nullptr;
  size_t pitch = 0;
  size_t rows = 0;
  cudaPos at{};
};

bool is_known(cudaMemcpyKind kind) {
  return static_cast<unsigned>(kind) <= cudaMemcpyDefault;
}

bool reads_host(cudaMemcpyKind kind) {
  return kind == cudaMemcpyHostToHost || kind == cudaMemcpyHostToDevice;
}

bool writes_host(cudaMemcpyKind kind) {
  return kind == cudaMemcpyHostToHost || kind == cudaMemcpyDeviceToHost;
}

CUmemorytype type_of(const End& end, cudaMemcpyKind kind, bool is_on_host) {
  if (end.is_array) return CU_MEMORYTYPE_ARRAY;
  if (kind == cudaMemcpyDefault) return CU_MEMORYTYPE_UNIFIED;
  return is_on_host ? CU_MEMORYTYPE_HOST : CU_MEMORYTYPE_DEVICE;
}

// The driver's three descriptions name these members alike, and it reads only the address that
// the type calls for.
template <class Copy>
void describe(Copy& copy, const End& to, const End& from, cudaMemcpyKind kind) {
  copy.srcMemoryType = type_of(from, kind, reads_host(kind));
  copy.dstMemoryType = type_of(to, kind, writes_host(kind));
  copy.srcArray = native(from.array);
  copy.srcHost = from.address;
  copy.srcDevice = on_device(from.address);
  copy.srcPitch = from.pitch;
  copy.srcXInBytes = from.at.x;
  copy.srcY = from.at.y;
  copy.dstArray = native(to.array);
  copy.dstHost = const_cast<void*>(to.address);
  copy.dstDevice = on_device(to.address);
  copy.dstPitch = to.pitch;
  copy.dstXInBytes = to.at.x;
  copy.dstY = to.at.y;
}

[[gnu::cold]] cudaError_t copy_rows(Order order, const End& to, const End& from, size_t width,
                                    size_t height, cudaMemcpyKind kind) {
  if (width == 0 || height == 0) return cudaSuccess;
  for (const End* end : {&to, &from}) {
    if (!end->is_array && height > 1 && width > end->pitch) return cudaErrorInvalidPitchValue;
  }
  if (!is_known(kind) || (from.is_array && reads_host(kind)) || (to.is_array && writes_host(kind)))
    return cudaErrorInvalidMemcpyDirection;
  for (const End* end : {&to, &from}) {
    if (end->is_array && end->array == nullptr) return cudaErrorInvalidResourceHandle;
  }
  CUDA_MEMCPY2D copy{};
  describe(copy, to, from, kind);
  copy.WidthInBytes = width;
  copy.Height = height;
  return HITCH_CU_IN_ORDER(order, cuMemcpy2DUnaligned, cuMemcpy2DAsync, &copy);
}

// A position in an array counts elements. `cell` becomes the array's, unless there is none.
[[gnu::cold]] cudaError_t end_of(cudaArray_t array, cudaPos at, const cudaPitchedPtr& block,
                                 End& end, Cell& cell) {
  if ((array == nullptr) == (block.ptr == nullptr)) return cudaErrorInvalidValue;
  end = {array != nullptr, array, block.ptr, block.pitch, block.ysize, at};
  if (array == nullptr) return cudaSuccess;
  HITCH_CU_TRY(cell_of(array, cell));
  end.at = {at.x / cell.side * cell.bytes, at.y / cell.side, at.z};
  return cudaSuccess;
}

template <class Copy, class Given>
[[gnu::cold]] cudaError_t describe_3d(Copy& copy, const Given& given, cudaMemcpyKind kind) {
  if (!is_known(kind)) return cudaErrorInvalidMemcpyDirection;
  End from;
  End to;
  Cell from_cell;
  Cell to_cell;
  HITCH_CU_TRY(end_of(given.srcArray, given.srcPos, given.srcPtr, from, from_cell));
  HITCH_CU_TRY(end_of(given.dstArray, given.dstPos, given.dstPtr, to, to_cell));
  describe(copy, to, from, kind);
  if (from.is_array && (reads_host(kind) || (to.is_array && from_cell.bytes != to_cell.bytes)))
    return cudaErrorInvalidValue;
  const auto [width, height, depth] = given.extent;
  for (const End* end : {&from, &to}) {
    if (end->is_array) continue;
    if ((width > end->pitch && (height > 1 || depth > 1)) || (height > end->rows && depth > 1))
      return cudaErrorInvalidPitchValue;
  }
  const Cell cell = from.is_array ? from_cell : to_cell;
  copy.WidthInBytes = (width + cell.side - 1) / cell.side * cell.bytes;
  copy.Height = (height + cell.side - 1) / cell.side;
  copy.Depth = depth;
  copy.srcZ = from.at.z;
  copy.srcHeight = from.rows;
  copy.dstZ = to.at.z;
  copy.dstHeight = to.rows;
  return cudaSuccess;
}

bool is_empty(cudaExtent extent) {
  return extent.width == 0 || extent.height == 0 || extent.depth == 0;
}

}  // namespace

cudaError_t copy(Order order, void* to, const void* from, size_t size, cudaMemcpyKind kind) {
  if (size == 0) return cudaSuccess;
  switch (kind) {
    case cudaMemcpyHostToDevice:
      return HITCH_CU_IN_ORDER(order, cuMemcpyHtoD, cuMemcpyHtoDAsync, on_device(to), from, size);
    case cudaMemcpyDeviceToHost:
      return HITCH_CU_IN_ORDER(order, cuMemcpyDtoH, cuMemcpyDtoHAsync, to, on_device(from), size);
    case cudaMemcpyDeviceToDevice:
      return HITCH_CU_IN_ORDER(order, cuMemcpyDtoD, cuMemcpyDtoDAsync, on_device(to),
                               on_device(from), size);
    case cudaMemcpyDefault:
      return HITCH_CU_IN_ORDER(order, cuMemcpy, cuMemcpyAsync, on_device(to), on_device(from),
                               size);
    default:
      return copy_2d(order, to, size, from, size, size, 1, kind);
  }
}

[[gnu::cold]] cudaError_t copy_2d(Order order, void* to, size_t to_pitch, const void* from,
                                  size_t from_pitch, size_t width, size_t height,
                                  cudaMemcpyKind kind) {
  return copy_rows(order, {.address = to, .pitch = to_pitch},
                   {.address = from, .pitch = from_pitch}, width, height, kind);
}

[[gnu::cold]] cudaError_t copy_to_array(Order order, cudaArray_t to, size_t x, size_t y,
                                        const void* from, size_t pitch, size_t width, size_t height,
                                        cudaMemcpyKind kind) {
  return copy_rows(order, {.is_array = true, .array = to, .at = {x, y, 0}},
                   {.address = from, .pitch = pitch}, width, height, kind);
}

[[gnu::cold]] cudaError_t copy_from_array(Order order, void* to, size_t pitch,
                                          cudaArray_const_t from, size_t x, size_t y, size_t width,
                                          size_t height, cudaMemcpyKind kind) {
  return copy_rows(order, {.address = to, .pitch = pitch},
                   {.is_array = true, .array = from, .at = {x, y, 0}}, width, height, kind);
}

[[gnu::cold]] cudaError_t copy_3d(Order order, const cudaMemcpy3DParms* given) {
  if (given == nullptr) return cudaErrorInvalidValue;
  if (is_empty(given->extent)) return cudaSuccess;
  CUDA_MEMCPY3D copy{};
  HITCH_CU_TRY(describe_3d(copy, *given, given->kind));
  return HITCH_CU_IN_ORDER(order, cuMemcpy3D, cuMemcpy3DAsync, &copy);
}

[[gnu::cold]] cudaError_t copy_peer(Order order, void* to, int to_device, const void* from,
                                    int from_device, size_t size) {
  if (size == 0) return cudaSuccess;
  CUcontext to_context = nullptr;
  CUcontext from_context = nullptr;
  HITCH_CU_TRY(primary_context(to_device, to_context));
  HITCH_CU_TRY(primary_context(from_device, from_context));
  return HITCH_CU_IN_ORDER(order, cuMemcpyPeer, cuMemcpyPeerAsync, on_device(to), to_context,
                           on_device(from), from_context, size);
}

[[gnu::cold]] cudaError_t copy_3d_peer(Order order, const cudaMemcpy3DPeerParms* given) {
  if (given == nullptr) return cudaErrorInvalidValue;
  CUDA_MEMCPY3D_PEER copy{};
  HITCH_CU_TRY(primary_context(given->srcDevice, copy.srcContext));
  HITCH_CU_TRY(primary_context(given->dstDevice, copy.dstContext));
  if (is_empty(given->extent)) return cudaSuccess;
  HITCH_CU_TRY(describe_3d(copy, *given, cudaMemcpyDeviceToDevice));
  return HITCH_CU_IN_ORDER(order, cuMemcpy3DPeer, cuMemcpy3DPeerAsync, &copy);
}

}  // namespace hitch::runtime
