"""One `cushim mock` under another."""

import json
import shutil
import unittest

from harness import BUILD, CUSHIM, Case

PROGRAM = BUILD / "tests/report-situations"


class Nested(Case):
    def outer(self, script, *options, status):
        """In the script, `mock` is the inner command and $P the program. Gives the report and the result."""
        result = self.run_program(CUSHIM, "mock", "--report", "outer.json", *options, "--", "sh", "-c",
                                  'mock() { "$C" mock "$@"; }; ' + script, cwd=self.folder, status=status,
                                  C=CUSHIM, P=PROGRAM)
        return self.read("outer.json"), result

    def read(self, name):
        return json.loads((self.folder / name).read_text())

    def counts(self, report):
        return [finding["count"] for finding in report["findings"]]

    def test_each_inner_command_has_its_own_verdict_and_the_outer_one_has_all(self):
        script = 'mock --report inner.json "$P" leaks 2>/dev/null; echo $?; mock "$P" refusal; echo $?'
        report, result = self.outer(script, status=0)
        self.assertEqual(result.stdout.split(), ["66", "0"])
        self.assertEqual(report["findings"], self.read("inner.json")["findings"])
        self.assertEqual((self.counts(report), report["calls"]["cuInit"], report["refused_calls"][0]["count"]),
                         ([1, 1], 2, 2))
        self.assertIn("reported on another standard error: leak", result.stderr)

    def test_repeats_are_folded_at_any_depth_but_two_programs_are_told_apart(self):
        shutil.copy(PROGRAM, self.folder / "copy")
        script = 'mock ./copy leaks; "$P" leaks & mock "$P" leaks & mock "$C" mock "$P" leaks & wait'
        self.assertEqual(self.counts(self.outer(script, status=66)[0]), [1, 1, 3, 3])

    def test_a_test_may_expect_a_finding_and_a_failed_test_fails_the_run(self):
        result = self.outer('mock "$P" leaks; test $? = 66', status=0)[1]
        self.assertIn("2 findings, only under nested commands", result.stderr)
        self.outer('mock "$P" leaks || exit 8', status=8)

    def test_only_a_command_with_something_to_gather_stays_as_the_parent(self):
        for checks, processes in ("none", 1), ("leaks", 2):
            script = f'echo $$; exec "$C" mock --check {checks} sh -c \'echo $$\''
            self.assertEqual(len(set(self.run_program("sh", "-c", script, C=CUSHIM).stdout.split())), processes)

    def test_an_outer_command_that_has_ended_is_mentioned(self):
        ended = self.run_program(CUSHIM, "mock", "printenv", "CUSHIM_MOCK_RUN").stdout.strip()
        result = self.run_program(CUSHIM, "mock", PROGRAM, "leaks", CUSHIM_MOCK_RUN=ended, status=66)
        self.assertIn("will not get this run's findings", result.stderr)

    def test_the_outer_trace_has_every_process_with_its_own_arrows(self):
        twins = f'"{BUILD}/tests/twins" missing_wait fixed'
        self.outer(f"mock {twins}; mock --trace inner.trace {twins}", "--trace", "outer.trace",
                   "--kernels", BUILD / "tests/libtest-kernels.so", status=0)
        outer, inner = (self.read(name)["traceEvents"] for name in ("outer.trace", "inner.trace"))
        (process,) = {event["pid"] for event in inner}
        self.assertEqual(len({event["pid"] for event in outer}), 2)
        self.assertIn("s", {event["ph"] for event in inner})
        self.assertEqual([(event["ph"], event["tid"], event["name"]) for event in outer if event["pid"] == process],
                         [(event["ph"], event["tid"], event["name"]) for event in inner])

    def test_every_outer_suppression_holds_in_any_folder(self):
        (self.folder / "memory").write_text("leak:cuMemAlloc")
        (self.folder / "stream").write_text("leak:cuStreamCreate")
        script = """set -e; cd /; mock "$P" leaks; mock "$C" mock "$P" leaks
                    unset CUSHIM_MOCK_RUN; mock "$P" leaks; "$P" leaks"""
        report, _ = self.outer(script, "--suppress", "memory", "--suppress", "stream", status=0)
        self.assertEqual((report["suppressed"], report["exit_status"]), (4, 0))
        script = 'rm memory; mock --suppress stream "$P" leaks; CUSHIM_MOCK_SUPPRESS=stream "$C" mock "$P" leaks'
        self.assertEqual(self.outer(script, "--suppress", "memory", status=0)[0]["suppressed"], 4)

    def test_so_does_one_from_a_pipe(self):
        result = self.run_program(CUSHIM, "mock", "--suppress", "/dev/stdin", CUSHIM, "mock", PROGRAM, "leaks",
                                  stdin="leak")
        self.assertEqual(result.stderr, "")

    def test_the_command_that_was_given_a_failure_says_whether_it_fired(self):
        script = 'mock "$P" nothing; mock --check none "$P" leaks; mock --fail cuMemFree:9:2 "$P" nothing'
        lines = self.outer(script, "--fail", "cuMemAlloc:1:2,cuInit:9:2", status=0)[1].stderr.splitlines()
        self.assertEqual([line.split("--fail ")[1].split()[0] for line in lines], ["cuMemFree:9:2", "cuInit:9:2"])

    def test_the_outer_command_says_why_coverage_is_missing(self):
        result = self.outer('mock "$P" code 2>/dev/null', "--coverage", "device.info", status=0)[1]
        self.assertIn("compile with -lineinfo", result.stderr)


if __name__ == "__main__":
    unittest.main()
