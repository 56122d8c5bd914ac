"""NVML's fields that some releases number otherwise. The fake answers each with its number."""

import pytest
from built import BUILD, LINK, OUR_HEADERS

from dev.process import run

FAKE = """#include <nvml.h>
int start(void) __asm__("nvmlInit_v2");
int start(void) { return 0; }
int get(nvmlDevice_t, int, nvmlFieldValue_t*) __asm__("nvmlDeviceGetFieldValues");
int get(nvmlDevice_t device, int count, nvmlFieldValue_t* fields) {
  while (count--) fields[count].value.uiVal = fields[count].fieldId;
  return 0;
}"""
PROGRAM = """#include <nvml.h>
#include <stdio.h>
int main(void) {
  nvmlFieldValue_t fields[] = {{NVML_FI_DEV_MEMORY_TEMP}, {NVML_FI_PWR_SMOOTHING_ENABLED},
                               {NVML_FI_DEV_CLOCKS_EVENT_REASON_SW_THERM_SLOWDOWN}};
  if (nvmlDeviceGetFieldValues(NULL, 3, fields)) return 1;
  for (int i = 0; i < 3; ++i) printf("%d ", fields[i].nvmlReturn == NVML_SUCCESS);
}"""


@pytest.mark.parametrize(("driver", "answered"), [("12.9", "1 0 0"), ("13.0", "1 1 1")])
def test_a_field_with_another_number_is_not_supported_rather_than_wrong(driver, answered, tmp_path):
    (tmp_path / "fake.c").write_text(FAKE)
    (tmp_path / "ask.c").write_text(PROGRAM)
    run("cc", "-shared", "-fPIC", *OUR_HEADERS, "fake.c", "-o", "libnvidia-ml.so.1", cwd=tmp_path)
    run("cc", *OUR_HEADERS, "ask.c", *LINK, "-o", "ask", cwd=tmp_path)
    env = {
        "CUHITCH_DRIVER": str(BUILD / f"tests/fakes/recording/librecording_driver.so.{driver}.1"),
        "CUHITCH_NVML": str(tmp_path / "libnvidia-ml.so.1"),
    }
    assert run(tmp_path / "ask", env=env).strip() == answered
