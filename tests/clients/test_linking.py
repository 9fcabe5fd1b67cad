"""The ways in which nvcc links a program: those that run on the mock, and those that get advice."""

import shutil
import sys
import unittest

from cuda_programs import ANY_COMPILER, CudaCase, toolkit_libraries
from harness import SOURCE

DRIVER_PROGRAM = """
#include <cuda.h>
__global__ void unused() {}
int main() { return cuInit(0); }
"""
NVRTC_PROGRAM = r"""
#include <cuda.h>
#include <nvrtc.h>
int main() {
    static char image[1 << 16];
    nvrtcProgram program;
    CUcontext context;
    CUmodule module;
    CUfunction kernel;
    return cuInit(0) || cuDevicePrimaryCtxRetain(&context, 0) || cuCtxSetCurrent(context) ||
           nvrtcCreateProgram(&program, "extern \"C\" __global__ void k() { printf(\"ran\"); }", 0, 0, 0, 0) ||
           nvrtcCompileProgram(program, 0, 0) || nvrtcGetPTX(program, image) || cuModuleLoadData(&module, image) ||
           cuModuleGetFunction(&kernel, module, "k") || cuLaunchKernel(kernel, 1, 1, 1, 1, 1, 1, 0, 0, 0, 0) ||
           cuCtxSynchronize() || cuModuleUnload(module);
}
"""
# Each block writes a word, waits for the grid as numba does, and reads its neighbour's word.
GRID_SYNC_PROGRAM = """
#include <cuda.h>
char ptx[] = R"(.version 7.0 .target sm_75 .address_size 64
.extern .func (.param .b64 r) cudaCGGetIntrinsicHandle(.param .b32 scope);
.extern .func (.param .b32 r) cudaCGSynchronize(.param .b64 handle, .param .b32 flags);
.global .u32 words[8];
.visible .entry k() {
    .reg .b64 handle, first, at; .reg .b32 block, seen;
    mov.u32 block, %ctaid.x; mov.u64 first, words; mad.wide.u32 at, block, 4, first; st.global.u32 [at], block;
    call (handle), cudaCGGetIntrinsicHandle, (1); call (seen), cudaCGSynchronize, (handle, 0);
    xor.b32 block, block, 1; mad.wide.u32 at, block, 4, first; ld.global.u32 seen, [at];
    .reg .pred wrong; setp.ne.u32 wrong, seen, block; @wrong trap;
})";
int main(int, char **arguments) {
    CUcontext context;
    CUlinkState link;
    CUmodule module;
    CUfunction kernel;
    void *image;
    size_t size;
    return cuInit(0) || cuDevicePrimaryCtxRetain(&context, 0) || cuCtxSetCurrent(context) ||
           cuLinkCreate(0, 0, 0, &link) || cuLinkAddData(link, CU_JIT_INPUT_PTX, ptx, sizeof ptx, 0, 0, 0, 0) ||
           cuLinkAddFile(link, CU_JIT_INPUT_LIBRARY, arguments[1], 0, 0, 0) || cuLinkComplete(link, &image, &size) ||
           cuModuleLoadData(&module, image) || cuLinkDestroy(link) || cuModuleGetFunction(&kernel, module, "k") ||
           cuLaunchCooperativeKernel(kernel, 8, 1, 1, 1, 1, 1, 0, 0, 0) || cuCtxSynchronize();
}
"""
CUBLAS_PROGRAM = """
extern "C" int cublasCreate_v2(void **handle);
int main() { void *handle; return cublasCreate_v2(&handle) != 0; }
"""


class Linking(CudaCase):
    def nvcc(self, output, *arguments):
        self.run_program("nvcc", *arguments, "-o", output, cwd=self.folder, **ANY_COMPILER)
        return self.folder / output

    def source(self, name, text):
        (self.folder / name).write_text(text)
        return name

    def squares(self):
        """An object file, which each test links in its own way."""
        code = self.compile(SOURCE / "examples/squares.cu", "-c", "-Xcompiler=-fPIC")
        return shutil.copy(code, self.folder / "squares.o")

    def with_library(self, name):
        """The options that link a library of the toolkit, with an RPATH to it."""
        if not (toolkit_libraries() / f"lib{name}.so").exists():
            self.skipTest(f"this toolkit has no lib{name}")
        return [f"-l{name}", f"-Xlinker=--disable-new-dtags,-rpath,{toolkit_libraries()}"]

    def test_the_shared_runtime_runs(self):
        program = self.nvcc("shared", self.squares(), "-cudart", "shared")
        self.assert_prints("", program)
        failing = ["--schedule", "lazy", "--fail", "cudaMalloc:1:cudaErrorMemoryAllocation"]
        self.assertNotEqual(self.run_on_mock(program, options=failing, status=None).returncode, 0)

    def test_the_mistakes_that_the_readme_names_are_found(self):
        text = (SOURCE / "examples/squares.cu").read_text()
        for right, wrong, report in ("1, 32>", "1, 33>", "bug.cu:2"), ("cudaFree(x)", "cudaSuccess", "cudaMalloc"):
            source = self.source("bug.cu", text.replace(right, wrong))
            program = self.nvcc("bug", source, "-cudart", "shared", "-lineinfo")
            self.assertIn(report, self.run_on_mock(program, status=66).stderr)

    def test_it_runs_with_an_rpath_to_nvidias_runtime(self):
        self.assert_prints("", self.nvcc("rpath", self.squares(), "-cudart", "none", *self.with_library("cudart")))

    def test_the_static_runtime_gets_advice(self):
        static = self.nvcc("static", self.squares(), "-Xlinker=--strip-all")
        library = self.nvcc("static.so", self.squares(), "-shared")
        loads_library = [sys.executable, "-c", f"import ctypes; exit(ctypes.CDLL('{library}').main())"]
        for file, command in (static, [static]), (static, ["sh", "-c", f"{static}; exit"]), (library, loads_library):
            (line,) = self.run_on_mock(*command, status=1).stderr.splitlines()
            self.assertRegex(line, f"{file} has .*-cudart shared.*-DCMAKE_CUDA_RUNTIME_LIBRARY=Shared")

    def test_a_program_of_the_driver_api_may_hold_a_fatbin_and_the_static_runtime(self):
        self.assert_prints("", self.nvcc("driver", self.source("driver.cu", DRIVER_PROGRAM), "-lcuda"))

    def test_nvrtc_works_in_silence(self):
        options = ["-cudart", "none", "-lcuda", *self.with_library("nvrtc")]
        self.assert_prints("ran", self.nvcc("nvrtc", self.source("nvrtc.cpp", NVRTC_PROGRAM), *options))

    def test_a_cubin_of_nvrtc_needs_the_flag_that_the_report_names(self):
        def build(name, count):
            flags = 'const char *flags[] = {"-arch=sm_90", "-lineinfo"};\nint main'
            text = NVRTC_PROGRAM.replace("int main", flags).replace("nvrtcGetPTX", "nvrtcGetCUBIN")
            source = self.source(f"{name}.cpp", text.replace("(program, 0, 0)", f"(program, {count}, flags)"))
            return self.nvcc(name, source, "-cudart", "none", "-lcuda", *self.with_library("nvrtc"))

        self.assertIn("NVRTC takes -lineinfo", self.run_on_mock(build("bare", 1), status=66).stderr)
        self.assert_prints("ran", build("lineinfo", 2))

    def test_the_device_runtimes_grid_barrier_draws_no_report(self):
        program = self.nvcc("grid", self.source("grid.cpp", GRID_SYNC_PROGRAM), "-cudart", "none", "-lcuda")
        self.assert_prints("", program, toolkit_libraries() / "libcudadevrt.a")

    def test_cublas_is_named(self):
        options = ["-cudart", "shared", *self.with_library("cublas")]
        program = self.nvcc("cublas", self.source("cublas.cpp", CUBLAS_PROGRAM), *options)
        for command in [program], ["sh", "-c", f"{program}; exit"]:
            (line,) = self.run_on_mock(*command, status=1).stderr.splitlines()
            self.assertRegex(line, "needs libcublas.*real GPU")


if __name__ == "__main__":
    unittest.main()
