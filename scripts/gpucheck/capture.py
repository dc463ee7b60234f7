"""Saves what the simulator needs to replay this machine."""

import ctypes
import json
import sys

# cuda.h numbers its attributes from 1, and has about 150.
MOST_ATTRIBUTES = 200


def device_attributes() -> list[dict[int, int]]:
    """For each CUDA device, by their number in CUdevice_attribute."""
    driver, count = ctypes.CDLL("libcuda.so.1"), ctypes.c_int()
    if driver.cuInit(0) or driver.cuDeviceGetCount(ctypes.byref(count)):
        raise OSError("CUDA does not start")

    def attribute(device: int, number: int) -> int | None:
        value = ctypes.c_int()
        return None if driver.cuDeviceGetAttribute(ctypes.byref(value), number, device) else value.value

    return [
        {number: value for number in range(1, MOST_ATTRIBUTES) if (value := attribute(device, number)) is not None}
        for device in range(count.value)
    ]


# A process of its own, since a context that stayed open would make the card look busy.
if __name__ == "__main__":
    json.dump(device_attributes(), sys.stdout)
