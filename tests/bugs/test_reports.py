"""What a report says of a place in a kernel, and the coverage of device code, on programs from nvcc."""

import json
import re
import shutil
import unittest
from pathlib import Path

from cuda_programs import CudaCase
from harness import CUSHIM
from test_bugs import marked_lines

HERE = Path(__file__).resolve().parent
FAULTS = HERE / "faults.cu"
COVERED = [HERE / "covered/main.cu", HERE / "covered/unused.cu"]


class Places(CudaCase):
    def finding(self, program, name, *options):
        report = self.folder / "report.json"
        self.run_on_mock(program, name, "buggy", options=["--report", report, *options], status=66, PATH="/absent")
        (finding,) = json.loads(report.read_text())["findings"]
        return finding

    def test_it_has_the_kernel_the_thread_and_the_memory(self):
        program = self.compile(FAULTS)
        finding = self.finding(program, "missing_bounds_check", "--threads", "1")
        launch, allocation = finding["calls"]
        self.assertEqual(launch["kernel"], "void image::fill<float>(float*, int, float, bool)")
        self.assertEqual([launch["place"]["block"], launch["place"]["thread"]], [[3, 0, 0], [232, 0, 0]])
        self.assertEqual(list(finding["memory"].values())[1:], [4000, 4000, 4])
        self.assertEqual(allocation["function"], "cudaMalloc")
        self.assertEqual(self.finding(program, "stencil_before_start")["memory"]["offset"], -4)
        memory = self.finding(program, "shared_halo_missing")["memory"]
        self.assertEqual(list(memory.values())[1:], [260, 260, 4, "smooth(float*, int)::row", "shared"])

    def test_unoptimised_code_is_judged_alike(self):
        program = self.compile(FAULTS, "-G")
        for name, kind, *options in map(str.split, self.run_on_mock(program).stdout.splitlines()):
            with self.subTest(name):
                self.assert_prints("", program, name, "fixed", options=options)
                # With -G an atomic is a call, which hides a spin. The strict check does not follow calls back.
                if kind not in ("hang", "uninitialized"):
                    finding = self.finding(program, name)
                    place = finding["calls"][0]["place"]
                    self.assertEqual((finding["kind"], {place["line"]}), (kind, marked_lines(FAULTS, name)))


class Coverage(CudaCase):
    def measure(self, *command):
        """Gives the lines of each source's record."""
        self.assert_prints("", *command, options=["--coverage", self.folder / "device.info"])
        records = (self.folder / "device.info").read_text().split("end_of_record\n")[:-1]
        return {Path(re.search("^SF:(.*)", record, re.M)[1]): record.splitlines() for record in records}

    def test_lines_branches_and_functions_are_summed_over_processes(self):
        program = self.compile(*COVERED, "-G")
        (self.folder / "device.info").write_text(f"SF:{COVERED[0]}\nDA:3,1000\nend_of_record\n")
        records = self.measure("sh", "-c", 'cd /; "$0" & "$0" & "$0"; wait', program)
        self.assertEqual(list(records), COVERED)
        for source, record in records.items():
            for number, line in enumerate(source.read_text().splitlines(), 1):
                if count := re.search(r"// (\d+)$", line):
                    self.assertIn(f"DA:{number},{3 * int(count[1])}", record)
        main = records[COVERED[0]]
        for line, counts in {7: [72, 312], 9: [0, 384]}.items():
            outcomes = [int(entry.split(",")[3]) for entry in main if entry.startswith(f"BRDA:{line},")]
            self.assertEqual(sorted(outcomes), counts)
        self.assertLessEqual({"FN:13,_Z14never_launchedPi", "FNDA:0,_Z14never_launchedPi", "BRF:4", "BRH:3"}, set(main))

    def test_optimised_code_counts_for_the_lines_that_it_is_inlined_into(self):
        record = self.measure(self.compile(COVERED[0]))[COVERED[0]]
        self.assertLessEqual({"DA:3,24", "DA:8,24", "DA:10,0", "DA:14,0"}, set(record))

    def test_nested_commands_add_to_it(self):
        script = 'cd /; "$0" mock "$1" & "$0" mock --coverage "$2/device.info" "$1" & '
        script += '"$0" mock --coverage "$2/inner.info" "$1"; wait'
        record = self.measure("sh", "-c", script, CUSHIM, self.compile(COVERED[0]), self.folder)[COVERED[0]]
        self.assertIn("DA:3,72", record)
        self.assertIn("DA:3,24", (self.folder / "inner.info").read_text().splitlines())

    @unittest.skipUnless(shutil.which("genhtml"), "genhtml was not found")
    def test_genhtml_accepts_it(self):
        self.measure(self.compile(*COVERED, "-G"))
        result = self.run_program("genhtml", "--branch-coverage", "device.info", "-o", "html", cwd=self.folder)
        self.assertIn("3 of 4 branches", result.stdout)
        self.assertEqual(result.stderr, "")

    def test_a_bad_file_is_refused(self):
        for path in "/absent/device.info", self.folder, "/dev/null", "-", "":
            result = self.run_program(CUSHIM, "mock", "--coverage", path, "--", "true", status=2)
            self.assertIn("--coverage", result.stderr)


if __name__ == "__main__":
    unittest.main()
