"""What a run says: --strict, the sums at its end, the program's own status, stacks, and --suppress."""

import json
import signal
import unittest

from harness import BUILD, CUSHIM, Case, needs_glibc

PROGRAM = BUILD / "tests/report-situations"
TWINS = BUILD / "tests/twins"
RACE = ["--kernels", BUILD / "tests/libtest-kernels.so", "--", TWINS, "missing_wait", "buggy"]
WITH_NAMES = "/usr/bin:/bin"


class Reports(Case):
    def mock(self, *words, status=66, **variables):
        """Gives the report and the lines of the standard error."""
        report = self.folder / "report.json"
        variables.setdefault("PATH", "/absent")
        result = self.run_program(CUSHIM, "mock", "--report", report, *words, status=status, **variables)
        return json.loads(report.read_text()), result.stderr.splitlines()

    def alone(self, *words, **keywords):
        return self.run_program(PROGRAM, *words, LD_LIBRARY_PATH=BUILD / "src/mock/driver", **keywords).stderr

    def rules(self, contents, name="rules"):
        path = self.folder / name
        path.write_bytes(contents if isinstance(contents, bytes) else contents.encode())
        return path

    def test_refused_calls_are_summed_up_and_under_strict_reported(self):
        report, lines = self.mock(PROGRAM, "refusal", status=0)
        self.assertEqual(report["refused_calls"],
                         [{"function": "cuGraphicsUnregisterResource", "what": "this function", "count": 2}])
        self.assertEqual(lines[1:], ["cushim mock: 2 calls were refused as not modelled: "
                                     "cuGraphicsUnregisterResource (2)"])
        self.assertEqual(self.alone("refusal").splitlines(), lines)
        (finding,) = self.mock("--strict", PROGRAM, "refusal", PATH=WITH_NAMES)[0]["findings"]
        self.assertEqual((finding["kind"], finding["count"], finding["calls"][0]["stack"][0]["function"]),
                         ("unsupported", 2, "call_what_is_not_modelled"))
        self.run_program(CUSHIM, "mock", "--check", "none", PROGRAM, "refusal", CUSHIM_MOCK_STRICT="Yes", status=66)
        self.alone("refusal", CUSHIM_MOCK_STRICT=1, status=66)

    def test_skipped_kernels_are_summed_up(self):
        report, lines = self.mock("--skip-kernels", PROGRAM, "code", status=0)
        self.assertEqual(report["skipped_kernels"], [{"kernel": "fault", "count": 3}])
        self.assertEqual(lines, ["cushim mock: 3 kernels were skipped: fault (3)"])

    def test_code_that_stays_loaded_is_a_leak_only_under_strict(self):
        self.assertEqual(self.mock(PROGRAM, "code", status=0)[1], [])
        findings = self.mock("--strict", PROGRAM, "code")[0]["findings"]
        self.assertEqual({finding["summary"] for finding in findings},
                         {"a module was never released", "a library was never released"})

    @needs_glibc
    def test_the_leaks_of_a_failed_program_do_not_bury_its_message(self):
        report, lines = self.mock(PROGRAM, "leaks", "3")
        self.assertEqual((len(report["findings"]), report["exit_status"], report["signal"]), (2, 3, None))
        self.assertEqual(lines, ["the program's own message",
                                 "cushim mock: 2 leaks of a process that failed are not shown; --report lists them",
                                 "cushim mock: 2 findings; the program itself exited with status 3"])
        self.assertEqual(self.alone("leaks", "3", CUSHIM_MOCK_CHECK="leaks", status=66).splitlines(), lines)
        # With --fail, the leaks of an error path are what is looked for.
        lines = self.mock("--fail", "cuStreamCreate:1:OOM", PROGRAM, "leaks", "3")[1]
        self.assertIn("cushim mock: leak: device memory was never released", lines)

    def test_the_last_list_of_checks_counts_and_says_so(self):
        (line,) = self.mock("--check", "leaks", "--check", "races", PROGRAM, "leaks", status=0)[1]
        self.assertIn("--check races replaces --check leaks", line)
        self.assertEqual(self.mock("--check", "races", "--check", "race", PROGRAM, "leaks", status=0)[1], [])

    def test_a_signal_is_named(self):
        report, lines = self.mock("--strict", PROGRAM, "refusal", "abort")
        self.assertEqual((report["exit_status"], report["signal"]), (None, signal.SIGABRT))
        self.assertIn("the program itself was killed by signal 6", lines[-1])
        report, lines = self.mock(PROGRAM, "nothing", "4", status=4)
        self.assertEqual((report["exit_status"], lines), (4, ["the program's own message"]))

    def test_a_finding_that_a_runner_has_swallowed_is_named(self):
        lines = self.mock("/bin/sh", "-c", '"$0" leaks 2>/dev/null', PROGRAM)[1]
        self.assertIn("cushim mock: reported on another standard error: leak: a stream was never released", lines)

    def test_a_report_on_standard_output_follows_what_is_there(self):
        log = self.rules("earlier\n")
        self.run_program("sh", "-c", '"$0" mock --report /dev/stdout echo own >> "$1"', CUSHIM, log)
        self.assertRegex(log.read_text(), '^earlier\nown\n{"findings"')

    def test_stacks_hold_only_the_programs_frames(self):
        findings = self.mock(PROGRAM, "leaks,pool", PATH=WITH_NAMES)[0]["findings"]
        stacks = {tuple(frame["function"] for frame in finding["calls"][0]["stack"]) for finding in findings}
        self.assertEqual(stacks, {("make_buffer", "main"), ("make_stream", "main"), ("make_pool",)})

    def test_each_report_shows_the_line_that_silences_it(self):
        for path, expected in (WITH_NAMES, "leak:make_buffer"), ("/absent", "leak:report-situations"):
            report, lines = self.mock(PROGRAM, "leaks", PATH=path)
            shown = [lines[at + 1] for at, line in enumerate(lines) if "--suppress" in line]
            self.assertEqual([line.strip() for line in shown], [found["suppression"] for found in report["findings"]])
            self.assertIn("    " + expected, shown)
            report, lines = self.mock("--suppress", self.rules("\n".join(shown)), PROGRAM, "leaks", PATH=path, status=0)
            self.assertEqual((report["findings"], report["suppressed"], lines), ([], 2, []))

    def test_rules_name_kinds_calls_kernels_and_libraries(self):
        silencing = ["race", "race:*", "kind: race", "race:add", "*:a?d", "kernel:add", "race:cuMemcpyHtoDAsync",
                     "race:cu*Kernel", "race:twins", "library:twins", "Races : 'add'  # why"]
        for rule in silencing:
            self.mock("--suppress", self.rules(rule), *RACE, status=0)
        for rule in ["leak", "leak:add", "race:ad", "race:ADD", "race:cuMemAlloc", "# race", "race:wins", ""]:
            self.mock("--suppress", self.rules(rule), *RACE)

    def test_rules_name_functions_and_source_files(self):
        for rule, left in {"leak:make_stream": 1, "leak:main": 0, "leak:checks/report_situations.c": 0}.items():
            report = self.mock("--suppress", self.rules(rule), PROGRAM, "leaks", PATH=WITH_NAMES, status=None)[0]
            self.assertEqual((len(report["findings"]), report["suppressed"]), (left, 2 - left), rule)

    def test_files_as_people_save_them_and_several_at_once(self):
        for text in [b"\xef\xbb\xbfleak:cuMemAlloc\r\n\r\n\tLEAK: cuStreamCreate \r\n",
                     b"# caf\xe9\rleak:cuMemAlloc\rleak cuStreamCreate"]:
            path = self.rules(text, "two words")
            self.mock("--suppress", path, PROGRAM, "leaks", status=0)
            self.mock(PROGRAM, "leaks", status=0, CUSHIM_MOCK_SUPPRESS=f'"{path}"\r')
            self.alone("leaks", CUSHIM_MOCK_CHECK="all", CUSHIM_MOCK_SUPPRESS=path)
        self.mock("--suppress", self.rules("leak:cuMemAlloc").name, "--suppress=/dev/stdin", "/bin/sh", "-c",
                  'cd / && "$0" leaks', PROGRAM, stdin="leak:cuStreamCreate", cwd=self.folder, status=0)

    def test_a_bad_file_is_refused_with_its_line(self):
        bad = {b"leak\r\n\r\nleek:main\r\n": "rules:3: 'leek' is no kind", b"\rleak:": "rules:2: a name must follow",
               b"*": "rules:1: a name must follow", b"main": "rules:1: 'main' is no kind",
               "leak\n".encode("utf-16"): "UTF-16", b"#" * (2 << 20): "larger than 1 MiB"}
        paths = {self.folder / "absent": "No such file", self.folder: "Is a directory"}
        for what, expected in (bad | paths).items():
            path = self.rules(what) if isinstance(what, bytes) else what
            self.assertIn(expected, self.run_program(CUSHIM, "mock", "--suppress", path, "true", status=2).stderr)
            self.assertIn(expected, self.alone("leaks", CUSHIM_MOCK_SUPPRESS=path, status=2))


if __name__ == "__main__":
    unittest.main()
