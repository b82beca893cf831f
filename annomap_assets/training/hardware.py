"""The device and number format to compute with, and what to say when memory runs out."""

import ctypes
import platform
from collections.abc import Iterator
from contextlib import contextmanager

import torch

from annomap_assets.errors import AnnomapError
from annomap_assets.training.inputs import Host

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD, _M_MMAP_MAX = -1, -3, -4


def device_of(host: Host) -> torch.device:
    present = {"cuda": torch.cuda.is_available(), "mps": torch.mps.is_available(), "cpu": True}
    if host.device == "auto":
        return torch.device(next(name for name, is_present in present.items() if is_present))
    if not present[host.device]:
        raise AnnomapError(
            f'PyTorch finds no {host.device} device here. Set device = "auto" in annomap.toml.'
        )
    return torch.device(host.device)


def dtype_of(host: Host) -> torch.dtype:
    """bfloat16 where the hardware multiplies it natively; emulated, it is the slower one."""
    device = device_of(host)
    if device.type == "cuda":
        is_native = torch.cuda.get_device_capability(device) >= (8, 0)
    else:
        is_allowed = device.type == "cpu" and torch.backends.cpu.get_cpu_capability() == "AVX512"
        is_native = is_allowed and bool(torch.cpu.get_capabilities().get("avx512_bf16"))
    return torch.bfloat16 if is_native and host.precision == "auto" else torch.float32


@contextmanager
def explained_memory_errors() -> Iterator[None]:
    try:
        yield
    except (MemoryError, RuntimeError) as error:
        signs = ("out of memory", "can't allocate memory")
        if isinstance(error, RuntimeError) and not any(sign in str(error) for sign in signs):
            raise
        raise AnnomapError(
            "The model ran out of memory. Lower its `batch_size`, `max_tokens` or "
            "`trained_layers` in annomap.toml, or choose a smaller encoder."
        ) from error


@contextmanager
def reusing_memory() -> Iterator[None]:
    """Left alone, glibc hands freed tensors back to the kernel, and every step faults them in again."""
    if platform.libc_ver()[0] != "glibc":
        yield
        return
    libc = ctypes.CDLL(None)
    libc.mallopt(_M_MMAP_THRESHOLD, 32 << 20)
    libc.mallopt(_M_MMAP_MAX, 0)
    libc.mallopt(_M_TRIM_THRESHOLD, 2**31 - 1)
    try:
        yield
    finally:
        libc.mallopt(_M_MMAP_MAX, 65536)  # glibc's default
        libc.mallopt(_M_TRIM_THRESHOLD, 64 << 20)
        libc.malloc_trim(0)
