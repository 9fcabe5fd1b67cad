"""Whole programs on our libcudart: what it exports, reports, --fail, exits and forks."""

import os
import re
import unittest
from pathlib import Path

from harness import BUILD, CUSHIM, SOURCE, Case

SITUATIONS = BUILD / "tests/runtime/situations"
OURS = next((BUILD / "src/mock/driver").glob("libcudart.so.[0-9][0-9]"))
TOOLKIT = Path(os.environ.get("CUSHIM_TEST_CUDA_INCLUDE", "/usr/local/cuda/include"))


class Exports(Case):
    def exports_of(self, library):
        return set(re.findall(r" T (\S+)", self.run_program("nm", "-D", library).stdout))

    def test_it_exports_what_nvidias_library_does_under_the_same_version(self):
        libraries = list(TOOLKIT.parent.glob(f"lib*/{OURS.name}"))
        if not libraries:
            self.skipTest("the toolkit has no libcudart beside its headers")
        theirs, ours = self.exports_of(libraries[0]), self.exports_of(OURS)
        self.assertGreater(len(theirs), 300)
        self.assertEqual(theirs - ours, set())
        self.assertEqual({name for name in ours - theirs if not name.startswith("__cuda")}, set())

    def test_the_coverage_page_is_current(self):
        if "#define CUDART_VERSION 13000" not in " ".join((TOOLKIT / "cuda_runtime_api.h").read_text().split()):
            self.skipTest("the page is made from the headers of CUDA 13.0")
        page = (SOURCE / "docs/runtime-coverage.md").read_text()
        self.assertEqual(page, (BUILD / "src/runtime/runtime-coverage.md").read_text(), "run ninja runtime-coverage")


class Programs(Case):
    def on_mock(self, situation, *options, status=0):
        return self.run_program(CUSHIM, "mock", *options, "--", SITUATIONS, situation, status=status)

    def assert_reports(self, situation, *functions):
        """The report names these calls and the marked lines, and nothing inside the runtime."""
        report = self.on_mock(situation, status=66).stderr
        lines = (SOURCE / "tests/runtime/situations.c").read_text().splitlines()
        marked = [number for number, line in enumerate(lines, 1) if f"LINE {situation} " in line]
        self.assertEqual(len(marked), len(functions))
        for text in [*functions, *(f"situations.c:{number}" for number in marked)]:
            self.assertRegex(report, text + r"\b")
        self.assertNotRegex(report, r"libcudart|src/runtime|rt_cuda")

    def test_reports_name_the_cuda_call_and_the_users_line(self):
        self.assert_reports("leak", "cudaMalloc")
        self.assert_reports("race", "cudaMemsetAsync", "cudaMemset2DAsync")
        self.assert_reports("use_after_free", "cudaFree", "cudaMemset")

    def test_a_call_fails_by_the_runtimes_names_or_the_drivers(self):
        for failure in ["cudaMalloc:3:cudaErrorMemoryAllocation", "cudaMalloc:3:CUDA_ERROR_OUT_OF_MEMORY",
                        "cuMemAlloc:3:cudaErrorMemoryAllocation"]:
            results = self.on_mock("allocate_four_times", "--fail", failure).stdout.split()
            self.assertEqual(results, ["cudaSuccess"] * 2 + ["cudaErrorMemoryAllocation", "cudaSuccess"], failure)

    def test_a_misspelt_failure_is_refused(self):
        for failure in ["cudaMaloc:3:cudaErrorMemoryAllocation", "cudaMalloc:3:cudaErrorNothing"]:
            self.assertIn(failure, self.on_mock("allocate_four_times", "--fail", failure, status=2).stderr)

    def test_what_is_not_modelled_is_refused_and_named_once(self):
        result = self.on_mock("unmodelled")
        self.assertEqual(result.stdout.split(), ["cudaErrorNotSupported"] * 5)
        named = re.findall(r"(cuda\w+): this function is not modelled", result.stderr)
        self.assertEqual(named, ["cudaGraphicsUnregisterResource", "cudaDestroyExternalMemory"])

    def test_an_exit_handler_may_free(self):
        result = self.on_mock("free_at_exit")
        self.assertEqual((result.stdout.split(), result.stderr), (["cudaSuccess"] * 2, ""))

    def test_a_child_is_refused_and_never_hangs(self):
        self.assertEqual(self.on_mock("fork_beside_a_thread").stdout, "20\n")

    def test_both_sides_of_an_early_fork_work(self):
        self.assertEqual(self.on_mock("fork_before_the_first_call").stdout.split(), ["cudaSuccess"] * 2)

    def test_a_driver_of_an_older_major_version_is_refused_and_named_once(self):
        older = f"{int(OURS.suffix[1:]) - 1}.4"
        result = self.on_mock("allocate_four_times", "--driver-version", older)
        self.assertEqual(result.stdout.split(), ["cudaErrorInsufficientDriver"] * 4)
        (line,) = result.stderr.splitlines()
        self.assertRegex(line, f"driver is for CUDA {older} .*--driver-version")

    def test_with_no_driver_it_answers_as_nvidias_does(self):
        result = self.run_program(SITUATIONS, "without_a_driver", CUSHIM_LIBCUDA="/absent")
        self.assertEqual(result.stdout.split(), ["cudaErrorInsufficientDriver"] * 2 + ["cudaSuccess", "0"])


if __name__ == "__main__":
    unittest.main()
