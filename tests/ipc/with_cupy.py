"""On a real GPU: memory passes between CuPy and a cushim process in both directions, by the driver's own handle.

    python3 with_cupy.py PATH/TO/libcushim.so
"""

import ctypes
import subprocess
import sys

COUNT = 1000


class Info(ctypes.Structure):
    _fields_ = [
        ("struct_size", ctypes.c_size_t),
        ("kind", ctypes.c_int),
        ("device", ctypes.c_ubyte * 16),
        ("offset", ctypes.c_size_t),
        ("bytes", ctypes.c_size_t),
        ("raw", ctypes.c_ubyte * 64),
    ]


def cushim_side(path):
    """Reads CuPy's numbers, and exports their doubles from the middle of an allocation."""
    library = ctypes.CDLL(path)
    library.cushim_last_error.restype = ctypes.c_char_p

    def call(name, *arguments):
        if getattr(library, "cushim_" + name)(*arguments):
            sys.exit(library.cushim_last_error().decode())

    raw, offset = input().split()
    info = Info(ctypes.sizeof(Info), kind=2, offset=int(offset), raw=tuple(bytes.fromhex(raw)))
    handle = ctypes.create_string_buffer(128)
    numbers = (ctypes.c_int32 * COUNT)()
    size = ctypes.c_size_t(ctypes.sizeof(numbers))
    ptr = ctypes.c_uint64()
    call("ipc_handle_pack", handle, ctypes.byref(info))
    call("ipc_memory_open", ctypes.byref(ptr), None, handle)
    call("download", numbers, ptr, size)
    call("ipc_memory_close", ptr)

    numbers[:] = [2 * number for number in numbers]
    call("alloc", ctypes.byref(ptr), ctypes.c_size_t(2 * size.value))
    middle = ctypes.c_uint64(ptr.value + size.value)
    call("upload", middle, numbers, size)
    call("ipc_memory_export", handle, middle, size)
    call("ipc_handle_unpack", ctypes.byref(info), handle)
    print(bytes(info.raw).hex(), info.offset, flush=True)
    sys.stdin.read()
    call("free", ptr)


def cupy_side(path):
    import cupy
    import numpy

    numbers = cupy.asarray(numpy.arange(COUNT + 7, dtype=numpy.int32))[7:]
    cupy.cuda.runtime.deviceSynchronize()
    raw = cupy.cuda.runtime.ipcGetMemHandle(numbers.data.mem.ptr)
    command = [sys.executable, __file__, path, "cushim"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as peer:
        print(raw.hex(), numbers.data.ptr - numbers.data.mem.ptr, file=peer.stdin, flush=True)
        theirs, offset = peer.stdout.readline().split()
        base = cupy.cuda.runtime.ipcOpenMemHandle(bytes.fromhex(theirs))
        memory = cupy.cuda.UnownedMemory(base + int(offset), 4 * COUNT, None)
        doubled = cupy.ndarray(COUNT, numpy.int32, cupy.cuda.MemoryPointer(memory, 0)).get()
        cupy.cuda.runtime.ipcCloseMemHandle(base)
    if peer.returncode or doubled.tolist() != [2 * (number + 7) for number in range(COUNT)]:
        sys.exit("the numbers that came back are wrong")
    print(f"{COUNT} numbers went from CuPy {cupy.__version__} to cushim and back")


if __name__ == "__main__":
    (cushim_side if sys.argv[2:] else cupy_side)(sys.argv[1])
