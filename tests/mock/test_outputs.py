"""The files of --report, --trace and --coverage: no mistake on the command line destroys one."""

import itertools
import json
import os
import shutil
import unittest

from harness import BUILD, CUSHIM, Case

OUTPUTS = ["--report", "--trace", "--coverage"]
PROGRAM = BUILD / "tests/report-situations"


class Outputs(Case):
    def mock(self, *words, **keywords):
        return self.run_program(CUSHIM, "mock", *words, cwd=self.folder, **keywords).stderr

    def file(self, name, contents, mode=0o644):
        path = self.folder / name
        path.write_bytes(contents)
        path.chmod(mode)
        return path

    def test_an_executable_is_not_overwritten(self):
        with open(shutil.which("true"), "rb") as binary:
            programs = [(binary.read(), 0o755), (b"\x7fELF\2", 0o644), (b"#!/bin/sh\n", 0o644), (b"exit 0\n", 0o755)]
        for option, (contents, mode) in itertools.product(OUTPUTS, programs):
            victim = self.file("victim", contents, mode)
            self.assertIn(f"{option} would overwrite", self.mock(option, "./victim", "true", status=2))
            self.assertEqual(victim.read_bytes(), contents)

    def test_an_earlier_output_is_replaced_even_where_every_file_is_executable(self):
        for option, start in zip(OUTPUTS, [b'{"findings"', b'{"traceEvents"', b"TN:\n"]):
            path = self.file("output", start + b"stale" * 1000, 0o755)
            self.mock(option, path, "true")
            self.assertNotIn("stale", path.read_text())

    def test_nothing_is_emptied_for_a_program_that_cannot_run(self):
        kept = self.file("kept", b"precious")
        self.file("input.txt", b"data")
        statuses = {"input.txt": 127, "./absent": 127, "": 127, "./input.txt": 126, "/": 126}
        for option, (program, status) in itertools.product(OUTPUTS, statuses.items()):
            self.assertIn(f"cannot run '{program}'", self.mock(option, kept, program, status=status))
            self.assertEqual(kept.read_text(), "precious")

    def test_no_two_options_share_a_file(self):
        kept = self.file("kept", b"leak")
        os.link(kept, self.folder / "link")
        for first, second in itertools.permutations([*OUTPUTS, "--suppress"], 2):
            self.assertIn("name the same file", self.mock(first, kept, second, "link", "true", status=2))
        self.assertIn("name the same file", self.mock("--trace", kept, "true", CUSHIM_MOCK_SUPPRESS="link", status=2))
        self.assertIn("name the same file", self.mock("--report", "new", "--coverage", "./new", "true", status=2))
        self.mock("--report", kept, "--coverage", "/absent/coverage", "true", status=2)
        self.run_program("sh", "-c", '"$0" mock --coverage /dev/stdout true >> "$1"', CUSHIM, kept, status=2)
        self.assertEqual(kept.read_text(), "leak")

    def test_blanks_and_quotes_around_a_path_are_ignored(self):
        self.mock("--report", ' "a report" ', "--trace='trace'", "--coverage", "coverage\r", "true")
        self.assertEqual(json.loads((self.folder / "a report").read_text())["findings"], [])
        self.mock("true", CUSHIM_MOCK_COVERAGE='"variable"\r')
        self.run_program(PROGRAM, "nothing", LD_LIBRARY_PATH=BUILD / "src/mock/driver", cwd=self.folder,
                         CUSHIM_MOCK_COVERAGE=" alone ")
        for option, value in itertools.product(OUTPUTS, [" ", '"-"']):
            self.assertIn("path of a file", self.mock(option, value, "true", status=2))
        self.assertEqual(set(os.listdir(self.folder)), {"a report", "trace", "coverage", "variable", "alone"})

    def test_missing_coverage_is_explained_although_a_test_runner_hides_the_output(self):
        (line,) = self.mock("--coverage", "out", "sh", "-c", '"$0" code 2>/dev/null', PROGRAM).splitlines()
        self.assertRegex(line, "leaves out .* -lineinfo")
        self.assertIn("the coverage is empty", self.mock("--coverage", "out", PROGRAM, "nothing"))

    def test_coverage_that_cannot_be_written_fails_the_run(self):
        script = 'rm out; mkdir out; "$0" nothing 2>/dev/null'
        messages = self.mock("--coverage", "out", "sh", "-c", script, PROGRAM, status=1)
        self.assertIn("not written: Is a directory", messages)
        alone = self.run_program(PROGRAM, "nothing", LD_LIBRARY_PATH=BUILD / "src/mock/driver", status=1,
                                 CUSHIM_MOCK_COVERAGE=self.folder)
        self.assertIn("not written: Is a directory", alone.stderr)


if __name__ == "__main__":
    unittest.main()
