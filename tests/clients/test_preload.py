"""`cushim mock` gives every process its libcudart, and harms none. Stubs stand in for NVIDIA's libraries."""

import json
import shutil
import sys
import unittest

from harness import BUILD, CUSHIM, Case

(RUNTIME,) = (BUILD / "src/mock/driver").glob("libcudart.so.[0-9][0-9]")
MAJOR = int(RUNTIME.suffix[1:])
OTHER_RUNTIME = f"libcudart.so.{12 if MAJOR == 13 else 13}"

COUNT = """
#include <stdio.h>
int cudaGetDeviceCount(int *count);
int main(void) {
    int count = 0;
    return cudaGetDeviceCount(&count) || printf("%d GPUs\\n", count) < 0;
}
"""
# It asks for a private table, twice, as NVIDIA's libraries do.
ASKS_FOR_A_TABLE = """
#include <dlfcn.h>
int cudaGetDeviceCount(int *count) {
    int (*get_table)(void *, const void *) = dlsym(dlopen("libcuda.so.1", RTLD_NOW), "cuGetExportTable");
    void *table;
    *count = -1;
    return get_table(&table, "0123456789abcdef") + get_table(&table, "0123456789abcdef") == 0;
}
"""


class Stubs(Case):
    def cc(self, name, text, *options, compiler="cc"):
        path = self.folder / name
        path.parent.mkdir(exist_ok=True)
        self.run_program(compiler, "-xc", "-", "-xnone", "-o", path, *options, "-ldl", stdin=text)
        return path

    def linked_to(self, library, name, *options, compiler="cc"):
        """Builds COUNT with an RPATH, and not a RUNPATH, to a stub of this name."""
        (self.folder / "versions").write_text(f"{library} {{ global: *; }};")
        stub = self.cc(f"toolkit/{library}", ASKS_FOR_A_TABLE, "-shared", "-fPIC", f"-Wl,-soname,{library}",
                       f"-Wl,--version-script={self.folder}/versions")
        return self.cc(name, COUNT, stub, f"-Wl,--disable-new-dtags,-rpath,{stub.parent}", *options, compiler=compiler)


class Preloading(Stubs):
    def assert_gets_ours(self, *command, cushim=CUSHIM, **variables):
        result = self.run_program(cushim, "mock", "--devices", "3", "--", *command, **variables)
        self.assertEqual((result.stdout, result.stderr), ("3 GPUs\n", ""))

    def test_an_rpath_to_the_toolkit_is_passed_over(self):
        program = self.linked_to(RUNTIME.name, "program")
        self.assert_gets_ours(program)
        self.assert_gets_ours("sh", "-c", f"unset LD_LIBRARY_PATH; {program}; true")
        self.assert_gets_ours(CUSHIM, "mock", "--", program)

    def test_so_is_a_runpath_and_the_users_library_path(self):
        program = self.linked_to(RUNTIME.name, "program", "-Wl,--enable-new-dtags")
        self.assertIn("RUNPATH", self.run_program("readelf", "-d", program).stdout)
        self.assert_gets_ours(program, LD_LIBRARY_PATH=self.folder / "toolkit")
        self.assert_gets_ours("env", f"LD_LIBRARY_PATH={self.folder}/toolkit", program)

    def test_so_is_that_of_a_library_that_is_loaded_later(self):
        library = self.linked_to(RUNTIME.name, "library.so", "-shared", "-fPIC")
        self.assert_gets_ours(sys.executable, "-c", f"import ctypes; ctypes.CDLL('{library}').main()")

    def test_the_command_may_lie_in_a_folder_with_a_blank(self):
        moved = self.folder / "my tools"
        shutil.copytree(RUNTIME.parent, moved / "src/mock/driver", symlinks=True, ignore=shutil.ignore_patterns("*.p"))
        self.assert_gets_ours(self.linked_to(RUNTIME.name, "program"), cushim=shutil.copy(CUSHIM, moved))

    def test_sanitized_programs_start(self):
        for options in (["-fsanitize=address"], ["-fsanitize=address", "-static-libasan"], ["-fsanitize=thread"],
                        ["-fsanitize=leak"]):
            with self.subTest(options):
                plain = self.cc("plain", "int main(void) { return 0; }", *options)
                if self.run_program(plain, status=None).returncode:
                    self.skipTest(f"{options[0]} does not work on this system")
                self.assertEqual(self.run_program(CUSHIM, "mock", "--", plain).stderr, "")
                # Test runners set this variable for themselves.
                self.assert_gets_ours("env", "ASAN_OPTIONS=abort_on_error=1",
                                      self.linked_to(RUNTIME.name, "program", *options))

    def test_the_users_own_preloading_stays_first(self):
        own = self.cc("own.so", "int unused;", "-shared", "-fPIC")
        result = self.run_program(CUSHIM, "mock", "--", "printenv", "LD_PRELOAD", LD_PRELOAD=own)
        self.assertTrue(result.stdout.startswith(f"{own}:"), result.stdout)

    def test_pycuda_is_told_to_keep_the_ptx_unless_the_user_has_chosen_its_flags(self):
        command = CUSHIM, "mock", "--", "printenv", "PYCUDA_DEFAULT_NVCC_FLAGS"
        self.assertEqual(self.run_program(*command).stdout, "-lineinfo\n")
        self.assertEqual(self.run_program(*command, PYCUDA_DEFAULT_NVCC_FLAGS="-G").stdout, "-G\n")

    def test_a_program_that_uses_no_cuda_gets_no_driver_thread_or_descriptor(self):
        script = "ls /proc/$$/task | wc -l; ls /proc/$$/fd; grep -c 'libcuda[.]so' /proc/$$/maps; exit 7"
        alone = self.run_program("sh", "-c", script, status=7)
        result = self.run_program(CUSHIM, "mock", "--", "sh", "-c", script, status=7)
        self.assertEqual((result.stdout, result.stderr), (alone.stdout, ""))


class Advice(Stubs):
    def lines(self, *command, status=0):
        result = self.run_program(CUSHIM, "mock", "--", *command, status=status, PATH=f"/usr/bin:/bin:{self.folder}")
        return [line for line in result.stderr.splitlines() if line.startswith("cushim")]

    def test_a_library_that_cannot_run_is_named_once(self):
        cases = {OTHER_RUNTIME: f"has libcudart.so.{MAJOR}", "libcublas.so.13": "real GPU",
                 "libcufft.so.12": "real GPU"}
        for library, advice in cases.items():
            with self.subTest(library):
                program = self.linked_to(library, "program")
                plugin = self.linked_to(library, "plugin.so", "-shared", "-fPIC")
                found = [self.lines(program), self.lines("sh", "-c", f"{program}; true"),
                         self.lines(sys.executable, "-c", f"import ctypes; ctypes.CDLL('{plugin}').main()")]
                (self.folder / "toolkit" / library).unlink()
                # Now it cannot even start, unless the system has that library.
                for lines in *found, self.lines("program", status=None):
                    self.assertEqual(len(lines), 1, lines)
                    self.assertRegex(lines[0], f"needs {library}, .*{advice}")

    def test_the_line_is_shown_although_a_test_runner_hides_the_programs_output(self):
        program = self.linked_to("libcublas.so.13", "program")
        (line,) = self.lines("sh", "-c", f"{program} 2>/dev/null; {program} 2>/dev/null; exit 8", status=8)
        self.assertRegex(line, "needs libcublas.so.13, .*real GPU")

    def test_the_report_and_strict_count_it_as_a_refused_call(self):
        program, report = self.linked_to("libcublas.so.13", "program"), self.folder / "report.json"
        self.run_program(CUSHIM, "mock", "--report", report, "--", program)
        (refused,) = json.loads(report.read_text())["refused_calls"]
        self.assertEqual(refused["function"], "cuGetExportTable")
        self.run_program(CUSHIM, "mock", "--strict", "--", program, status=66)

    def test_nvidias_runtime_is_named_if_it_is_loaded_by_its_path(self):
        stub = self.cc(f"{RUNTIME.name}.0.1", ASKS_FOR_A_TABLE + 'const char name[] = "cudaErrorInsufficientDriver";',
                       "-shared", "-fPIC")
        script = f"import ctypes; ctypes.CDLL('{stub}').cudaGetDeviceCount(ctypes.byref(ctypes.c_int()))"
        (line,) = self.lines(sys.executable, "-c", script)
        self.assertIn(f"NVIDIA's own runtime, {stub}", line)

    def test_another_caller_learns_that_the_tables_are_missing(self):
        self.assertEqual(self.lines(self.linked_to("libother.so.1", "program"))[0],
                         "cushim mock: cuGetExportTable: the driver's private interface is not modelled")

    def test_a_damaged_program_is_left_to_the_system(self):
        program = self.linked_to(OTHER_RUNTIME, "program")
        program.write_bytes(program.read_bytes()[:100])
        self.assertNotIn("needs", self.run_program(CUSHIM, "mock", "--", program, status=None).stderr)


if __name__ == "__main__":
    unittest.main()
