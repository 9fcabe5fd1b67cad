#!/usr/bin/env python3
"""Times PyTorch's tensor.cuda() and .cpu() beside the copier, on the same tensors and in turns.

    bench/torch_copy.py build/src/libcushim.so
"""

import ctypes
import importlib
import statistics
import sys
import time
from typing import Any, Callable

MIB = 1 << 20
ARENA_BYTES = 2048 * MIB
ROUNDS = 5


class Copier:
    def __init__(self, path: str) -> None:
        self.library = ctypes.CDLL(path)
        self.library.cushim_last_error.restype = ctypes.c_char_p
        self.handle = ctypes.c_void_p()
        self.check(self.library.cushim_copier_create(ctypes.byref(self.handle), None))

    def check(self, status: int) -> None:
        if status:
            sys.exit(self.library.cushim_last_error().decode())

    def copy(self, dst: Any, src: Any) -> Any:
        call = self.library.cushim_copier_upload if dst.is_cuda else self.library.cushim_copier_download
        pointers = [ctypes.c_void_p(tensor.data_ptr()) for tensor in (dst, src)]
        self.check(call(self.handle, *pointers, ctypes.c_size_t(src.nbytes)))
        return dst


def main() -> None:
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    torch = importlib.import_module("torch")
    device = torch.randint(1 << 62, (ARENA_BYTES // 8,), device="cuda")
    host = device.cpu()
    copier = Copier(sys.argv[1])

    # Like PyTorch's calls, ours allocate the tensor that they return.
    def ours(source: Any) -> Any:
        return copier.copy(torch.empty_like(source, device="cpu" if source.is_cuda else "cuda"), source)

    contenders: list[tuple[str, Any, Callable[[Any], Any]]] = [
        (".cuda()", host, lambda source: source.cuda()),
        ("copier up", host, ours),
        (".cpu()", device, lambda source: source.cpu()),
        ("copier down", device, ours),
    ]
    print(f"PyTorch {torch.__version__}, {torch.cuda.get_device_name()}; median GB/s")
    for size in (16 * MIB, 256 * MIB, 1024 * MIB):
        rates: dict[str, list[float]] = {name: [] for name, _, _ in contenders}
        for turn, (name, arena, copy) in enumerate(ROUNDS * contenders):
            first = turn * size % ARENA_BYTES // 8
            part = slice(first, first + size // 8)
            time.sleep(0.05)  # the threads that checked the last result spin for a while
            start = time.perf_counter()
            result = copy(arena[part])
            torch.cuda.synchronize()
            rates[name].append(size / (time.perf_counter() - start) / 1e9)
            if not torch.equal(result, (device if result.is_cuda else host)[part]):
                sys.exit(f"{name} moved the wrong bytes")
            del result
        print(f"{size // MIB:5} MiB", *(f"{name} {statistics.median(rates[name]):.1f}" for name in rates), sep="   ")
    copier.check(copier.library.cushim_copier_destroy(copier.handle))


if __name__ == "__main__":
    main()
