"""What a maintainer changes to add a library, a CUDA release, or a member of a struct."""

ROW = """
[cuwidget]
title = cuWidget
stems = libcuwidget cuwidget64_
files.12 = libcuwidget.so.4 cuwidget64_4.dll
files.13 = libcuwidget.so.7 cuwidget64_7.dll
wheel = nvidia/widget
version = cuwidgetGetVersion number 10000 100
advice = Buy a widget.
"""
STRUCTS = {
    "cuhitch_argument": "kernel.h",
    "cuhitch_compile_settings": "program.h",
    "cuhitch_device_info": "device.h",
    "cuhitch_launch_config": "kernel.h",
}
HEADER = "cuda_runtime_api.h"
ADDED = [
    ("function", "cudaMemGetInfo", "cudaMemGetInfo", "-", "cudaError_t", "struct cudaMemInfo* out"),
    ("function", "cudaGetAnswer", "cudaGetAnswer", "-", "cudaError_t", "int* answer"),
    ("record", "struct cudaMemInfo", "16", "8", "size_t total @0; size_t free @8"),
]
OVERLAY = """
adapter cudaMemGetInfo 14- get_memory_of_14 cudaMemGetInfo
unavailable cudaDeviceSynchronize 14- wait for each stream
"""
ADAPTER = """
cudaError_t hitch::adapters::get_memory_of_14(cuda_14_0::cudaMemGetInfo_fn* later, size_t* free,
                                              size_t* total) {
  cudaMemInfo info{};
  const cudaError_t code = later(&info);
  *free = info.free;
  *total = info.total;
  return code;
}
"""


def describe_14(tree):
    """What tools/extract.py would write."""
    rows = [line.split("\t") for line in tree.read("src/api/runtime.tsv").splitlines()]
    heading = next(row for row in rows if row[0] == "releases")
    for row in rows:
        if row[:2] in (["function", "cudaMemGetInfo"], ["function", "cudaDeviceSynchronize"]):
            row[2] += heading[-1]
    heading.append("14.0")
    rows += [[kind, name, "14.0-", HEADER, *rest] for kind, name, *rest in ADDED]
    tree.write("src/api/runtime.tsv", "".join("\t".join(row) + "\n" for row in rows))


def add_a_library(tree):
    tree.append("src/api/libraries.ini", ROW)


def add_cuda_14(tree):
    describe_14(tree)
    tree.replace("src/api/cuda.ini", "newest = 13", "newest = 14")
    tree.replace("src/api/cuda.ini", "[drivers]\n", "[drivers]\n14 = 700\n")
    files = "files.13 = libcudart.so.13 cudart64_13.dll\n"
    tree.replace("src/api/libraries.ini", files, files + files.replace("13", "14"))
    tree.append("src/api/overlay.txt", OVERLAY)
    tree.append("src/dispatch/adapters/memory.cpp", ADAPTER)
    tree.tool("lock_abi.py")
    tree.write("abi-with-14.lock", tree.read("src/api/abi.lock"))


def grow_structs(tree):
    for name, header in STRUCTS.items():
        tree.replace(
            f"include/cuhitch/{header}", f"}} {name};", f"  uint64_t added[8];\n}} {name};"
        )
    tree.tool("lock_abi.py")
