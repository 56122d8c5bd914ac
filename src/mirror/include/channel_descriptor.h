/* cuhitch's channel_descriptor.h: cudaCreateChannelDesc<T>() for C++. */
#include "cuhitch_mirror.h"
#ifndef __CHANNEL_DESCRIPTOR_H__
#define __CHANNEL_DESCRIPTOR_H__

#include "cuda_runtime_api.h"

#if defined(__cplusplus) && !defined(CUHITCH_MIRROR_INTERNAL)

inline cudaChannelFormatDesc cuhitch_channels(int count, int bits, cudaChannelFormatKind kind) {
  return {bits, count > 1 ? bits : 0, count > 2 ? bits : 0, count > 3 ? bits : 0, kind};
}

/* A type or a kind that no texture can hold has no channels. */
template <class T>
inline cudaChannelFormatDesc cudaCreateChannelDesc() {
  return {0, 0, 0, 0, cudaChannelFormatKindNone};
}

template <cudaChannelFormatKind>
inline cudaChannelFormatDesc cudaCreateChannelDesc() {
  return {0, 0, 0, 0, cudaChannelFormatKindNone};
}

#define CUHITCH_CHANNELS(of, count, bits, kind)              \
  template <>                                                \
  inline cudaChannelFormatDesc cudaCreateChannelDesc<of>() { \
    return cuhitch_channels(count, bits, kind);              \
  }
#define CUHITCH_FAMILY_CHANNELS(family, T, kind)                             \
  CUHITCH_CHANNELS(T, 1, 8 * sizeof(T), cudaChannelFormatKind##kind)         \
  CUHITCH_CHANNELS(family##1, 1, 8 * sizeof(T), cudaChannelFormatKind##kind) \
  CUHITCH_CHANNELS(family##2, 2, 8 * sizeof(T), cudaChannelFormatKind##kind) \
  CUHITCH_CHANNELS(family##4, 4, 8 * sizeof(T), cudaChannelFormatKind##kind)
#define CUHITCH_KIND_CHANNELS(kind, count, bits) \
  CUHITCH_CHANNELS(cudaChannelFormatKind##kind, count, bits, cudaChannelFormatKind##kind)

CUHITCH_CHANNELS(char, 1, 8,
                 CHAR_MIN < 0 ? cudaChannelFormatKindSigned : cudaChannelFormatKindUnsigned)
CUHITCH_FAMILY_CHANNELS(char, signed char, Signed)
CUHITCH_FAMILY_CHANNELS(uchar, unsigned char, Unsigned)
CUHITCH_FAMILY_CHANNELS(short, short, Signed)
CUHITCH_FAMILY_CHANNELS(ushort, unsigned short, Unsigned)
CUHITCH_FAMILY_CHANNELS(int, int, Signed)
CUHITCH_FAMILY_CHANNELS(uint, unsigned int, Unsigned)
CUHITCH_FAMILY_CHANNELS(float, float, Float)
#if LONG_MAX == INT_MAX
CUHITCH_FAMILY_CHANNELS(long, long, Signed)
CUHITCH_FAMILY_CHANNELS(ulong, unsigned long, Unsigned)
#endif

CUHITCH_KIND_CHANNELS(SignedNormalized8X1, 1, 8)
CUHITCH_KIND_CHANNELS(SignedNormalized8X2, 2, 8)
CUHITCH_KIND_CHANNELS(SignedNormalized8X4, 4, 8)
CUHITCH_KIND_CHANNELS(SignedNormalized16X1, 1, 16)
CUHITCH_KIND_CHANNELS(SignedNormalized16X2, 2, 16)
CUHITCH_KIND_CHANNELS(SignedNormalized16X4, 4, 16)
CUHITCH_KIND_CHANNELS(UnsignedNormalized8X1, 1, 8)
CUHITCH_KIND_CHANNELS(UnsignedNormalized8X2, 2, 8)
CUHITCH_KIND_CHANNELS(UnsignedNormalized8X4, 4, 8)
CUHITCH_KIND_CHANNELS(UnsignedNormalized16X1, 1, 16)
CUHITCH_KIND_CHANNELS(UnsignedNormalized16X2, 2, 16)
CUHITCH_KIND_CHANNELS(UnsignedNormalized16X4, 4, 16)
CUHITCH_KIND_CHANNELS(NV12, 3, 8)
CUHITCH_KIND_CHANNELS(UnsignedBlockCompressed1, 4, 8)
CUHITCH_KIND_CHANNELS(UnsignedBlockCompressed1SRGB, 4, 8)
CUHITCH_KIND_CHANNELS(UnsignedBlockCompressed2, 4, 8)
CUHITCH_KIND_CHANNELS(UnsignedBlockCompressed2SRGB, 4, 8)
CUHITCH_KIND_CHANNELS(UnsignedBlockCompressed3, 4, 8)
CUHITCH_KIND_CHANNELS(UnsignedBlockCompressed3SRGB, 4, 8)
CUHITCH_KIND_CHANNELS(UnsignedBlockCompressed7, 4, 8)
CUHITCH_KIND_CHANNELS(UnsignedBlockCompressed7SRGB, 4, 8)
CUHITCH_KIND_CHANNELS(SignedBlockCompressed4, 1, 8)
CUHITCH_KIND_CHANNELS(UnsignedBlockCompressed4, 1, 8)
CUHITCH_KIND_CHANNELS(SignedBlockCompressed5, 2, 8)
CUHITCH_KIND_CHANNELS(UnsignedBlockCompressed5, 2, 8)
CUHITCH_KIND_CHANNELS(SignedBlockCompressed6H, 3, 16)
CUHITCH_KIND_CHANNELS(UnsignedBlockCompressed6H, 3, 16)
CUHITCH_KIND_CHANNELS(Unsigned8Packed422, 4, 8)
CUHITCH_KIND_CHANNELS(Unsigned8Packed444, 4, 8)
CUHITCH_KIND_CHANNELS(Unsigned8Planar420, 3, 8)
CUHITCH_KIND_CHANNELS(Unsigned8Planar422, 3, 8)
CUHITCH_KIND_CHANNELS(Unsigned8Planar444, 3, 8)
CUHITCH_KIND_CHANNELS(Unsigned8SemiPlanar420, 3, 8)
CUHITCH_KIND_CHANNELS(Unsigned8SemiPlanar422, 3, 8)
CUHITCH_KIND_CHANNELS(Unsigned8SemiPlanar444, 3, 8)
CUHITCH_KIND_CHANNELS(Unsigned16Planar420, 3, 16)
CUHITCH_KIND_CHANNELS(Unsigned16Planar422, 3, 16)
CUHITCH_KIND_CHANNELS(Unsigned16Planar444, 3, 16)
CUHITCH_KIND_CHANNELS(Unsigned16SemiPlanar420, 3, 16)
CUHITCH_KIND_CHANNELS(Unsigned16SemiPlanar422, 3, 16)
CUHITCH_KIND_CHANNELS(Unsigned16SemiPlanar444, 3, 16)

template <>
inline cudaChannelFormatDesc
cudaCreateChannelDesc<cudaChannelFormatKindUnsignedNormalized1010102>() {
  return {10, 10, 10, 2, cudaChannelFormatKindUnsignedNormalized1010102};
}

inline cudaChannelFormatDesc cudaCreateChannelDescHalf() {
  return cuhitch_channels(1, 16, cudaChannelFormatKindFloat);
}

inline cudaChannelFormatDesc cudaCreateChannelDescHalf1() {
  return cuhitch_channels(1, 16, cudaChannelFormatKindFloat);
}

inline cudaChannelFormatDesc cudaCreateChannelDescHalf2() {
  return cuhitch_channels(2, 16, cudaChannelFormatKindFloat);
}

inline cudaChannelFormatDesc cudaCreateChannelDescHalf4() {
  return cuhitch_channels(4, 16, cudaChannelFormatKindFloat);
}

inline cudaChannelFormatDesc cudaCreateChannelDescNV12() {
  return cuhitch_channels(3, 8, cudaChannelFormatKindNV12);
}

#endif
#endif
