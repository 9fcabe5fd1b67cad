"""Reports about a C++ program that uses the runtime."""

import json
import unittest
from pathlib import Path

from cuda_programs import CudaCase


class RuntimeReports(CudaCase):
    has_debug_information = True

    def report(self, situation, *options, status=66):
        report = self.folder / "report.json"
        program = self.compile(Path(__file__).resolve().parent / "reports.cu")
        if not self.has_debug_information:
            self.run_program("strip", "--strip-debug", program, "-o", self.folder / "reports")
            program = self.folder / "reports"
        self.run_on_mock(program, situation, options=["--report", report, *options], status=status)
        return json.loads(report.read_text())

    def check(self, situation, kind, stack, suppression, *options):
        (finding,) = self.report(situation, *options)["findings"]
        self.assertEqual((finding["kind"], finding["suppression"]), (kind, suppression))
        self.assertEqual([frame["function"] for frame in finding["calls"][0]["stack"]], stack)
        rules = self.folder / "rules"
        rules.write_text(suppression)
        self.assertEqual(self.report(situation, "--suppress", rules, *options, status=0)["suppressed"], 1)

    def test_memory_left_to_a_reset_is_a_leak(self):
        self.check("reset", "leak", ["shapes::Buffer<float>::grow(unsigned long)", "main"], "leak:shapes::Buffer::grow")

    def test_the_frames_that_nvcc_generates_are_left_out(self):
        self.check("overrun", "fault", ["main"], "fault:shapes::overrun")

    def test_a_call_that_the_runtime_refuses(self):
        self.assertEqual(self.report("refusal", status=0)["refused_calls"][0]["function"],
                         "cudaGraphicsUnregisterResource")
        self.check("refusal", "unsupported", ["main"], "unsupported:main", "--strict")


class WithoutDebugInformation(RuntimeReports):
    has_debug_information = False


if __name__ == "__main__":
    unittest.main()
