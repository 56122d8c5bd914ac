"""The headers that the mirror generates, and what each has besides its declarations."""

from __future__ import annotations

from typing import NamedTuple

from generator.libraries import Row, mirrored_rows


class Header(NamedTuple):
    """One that stands in for NVIDIA's. Without a guard, the description tells the rest."""

    library: str
    guard: str = ""  # NVIDIA's, since other headers test for it.
    includes: tuple[str, ...] = ()
    tripwire: str = ""  # See cuhitch_mirror.h.


_GL, _EGL = ("GL/gl.h",), ("EGL/egl.h", "EGL/eglext.h")
_TYPES = ("driver_types.h",)
_CORE = {
    "cuda.h": Header("driver", "__cuda_cuda_h__", ("stdlib.h",), "cuuint32_t"),
    "cudaEGL.h": Header("driver", "CUDAEGL_H", ("cuda.h", *_EGL)),
    "cudaGL.h": Header("driver", "CUDAGL_H", ("cuda.h", *_GL)),
    "cudaProfiler.h": Header("driver", "cuda_profiler_H", ("cuda.h",)),
    "cuda_egl_interop.h": Header("runtime", "__CUDA_EGL_INTEROP_H__", ("cuda_runtime.h", *_EGL)),
    "cuda_gl_interop.h": Header("runtime", "__CUDA_GL_INTEROP_H__", ("cuda_runtime_api.h", *_GL)),
    "cuda_profiler_api.h": Header(
        "runtime", "__CUDA_PROFILER_API_H__", _TYPES, "cudaProfilerStart"
    ),
    "cuda_runtime_api.h": Header(
        "runtime", "__CUDA_RUNTIME_API_H__", ("stdlib.h", "builtin_types.h"), "cudaGetExportTable"
    ),
    "device_types.h": Header("runtime", "__DEVICE_TYPES_H__"),
    "driver_types.h": Header(
        "runtime",
        "__DRIVER_TYPES_H__",
        ("limits.h", "vector_types.h"),
        "cudaErrorMissingConfiguration",
    ),
    "library_types.h": Header("runtime", "__LIBRARY_TYPES_H__"),
    "nvrtc.h": Header(
        "nvrtc", "__NVRTC_H__", ("stdlib.h",), "NVRTC_ERROR_PROGRAM_CREATION_FAILURE"
    ),
    "surface_types.h": Header("runtime", "__SURFACE_TYPES_H__", _TYPES),
    "texture_types.h": Header("runtime", "__TEXTURE_TYPES_H__", _TYPES),
}

# Each has the PFN_ types of the functions in another header.
OF_ENTRY_POINTS = {
    f"cuda{part}Typedefs.h": f"cuda{part}.h" for part in ("", "EGL", "GL", "Profiler")
}

# NVIDIA's headers that name ours in quotes, and so would get the toolkit's own from beside them.
# One of ours with the same name includes these first, and then NVIDIA's.
_BEFORE = {
    "vector_functions.h": "cuda_bf16.h cuda_fp16.h cuda_fp4.h cuda_fp6.h cuda_fp8.h",
    "cuda_runtime.h cuComplex.h": "cusolverRf.h cusolver_common.h cusparse.h cusparse_v2.h "
    "nvblas.h nvjpeg.h cuda_vdpau_interop.h",
    "cuda_runtime.h cublas_v2.h": "cusolverDn.h cusolverMg.h cusolverSp.h "
    "cusolverSp_LOWLEVEL_PREVIEW.h",
    "cufft.h": "cufftw.h",
    "curand.h": "curand_kernel.h curand_mtgp32_host.h",
    "cuda.h cuda_runtime.h": "cupti.h nvToolsExtCuda.h nvToolsExtCudaRt.h",
}
WRAPPED = {name: ours.split() for ours, theirs in _BEFORE.items() for name in theirs.split()}


def declaring_headers(rows: dict[str, Row]) -> dict[str, Header]:
    mirrored = mirrored_rows(rows).items()
    return {name: Header(library) for library, row in mirrored for name in row.headers} | _CORE


def generated_headers(rows: dict[str, Row]) -> list[str]:
    return sorted([*declaring_headers(rows), *OF_ENTRY_POINTS, *WRAPPED])
