/* The macros of nvml.h that take arguments. It includes this file. */
#define NVML_STRUCT_VERSION(name, number) \
  ((unsigned int)sizeof(nvml##name##_v##number##_t) | (unsigned int)(number) << 24U)

#define NVML_CUDA_DRIVER_VERSION_MAJOR(number) ((number) / 1000)
#define NVML_CUDA_DRIVER_VERSION_MINOR(number) ((number) % 1000 / 10)

#define NVML_DEVICE_PCI_BUS_ID_FMT_ARGS(pci) (pci)->domain, (pci)->bus, (pci)->device

#define NVML_GPU_FABRIC_HEALTH_GET(mask, part) \
  ((mask) >> NVML_GPU_FABRIC_HEALTH_MASK_SHIFT##part & NVML_GPU_FABRIC_HEALTH_MASK_WIDTH##part)
#define NVML_GPU_FABRIC_HEALTH_TEST(mask, part, state) \
  (NVML_GPU_FABRIC_HEALTH_GET(mask, part) == NVML_GPU_FABRIC_HEALTH_MASK##part##state)
