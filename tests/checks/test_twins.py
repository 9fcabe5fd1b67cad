"""The checks through `cushim mock`: each buggy program beside its fixed twin, and the reports."""

import json
import re
import signal
import subprocess
import unittest

from harness import BUILD, CUSHIM, HAS_GLIBC, SOURCE, Case

TWINS = BUILD / "tests/twins"
KERNELS = BUILD / "tests/libtest-kernels.so"


class Twins(Case):
    def twin(self, name, form, *options, status=66, **variables):
        """Gives the report and the standard error."""
        report = self.folder / "report.json"
        # Held-back work that a program polls for runs soon; and without addr2line a finding is quick.
        options = ["--kernels", KERNELS, "--idle", "5", "--report", report, *options]
        variables.setdefault("PATH", "/absent")
        result = self.run_program(CUSHIM, "mock", *options, "--", TWINS, name, form, status=status, **variables)
        return json.loads(report.read_text()), result.stderr

    def listed(self):
        return dict(line.split() for line in self.run_program(TWINS).stdout.splitlines())

    def test_each_is_judged_rightly_under_every_schedule(self):
        twins = self.listed()
        self.assertGreater(len(twins), 45)
        for seed, (name, kind) in enumerate(twins.items()):
            for schedule in ("eager", "lazy", "random"):
                with self.subTest(name=name, schedule=schedule):
                    if name == "exit_handler_forgotten" and not HAS_GLIBC:
                        self.skipTest("musl runs the program's destructor after the mock's")
                    options = ["--schedule", schedule, "--seed", str(seed), *(["--strict"] if "module" in name else [])]
                    report, text = self.twin(name, "fixed", *options, status=0)
                    self.assertEqual((report["findings"], text), ([], ""))
                    report, text = self.twin(name, "buggy", *options, *(["--hang", "50"] if kind == "hang" else []))
                    self.assertEqual({finding["kind"] for finding in report["findings"]}, {kind}, text)
                    self.assertNotIn(" gave ", text)

    def test_processes_that_share_no_run_get_no_false_report(self):
        settings = {"CUSHIM_MOCK_CHECK": "all", "CUSHIM_MOCK_KERNELS": KERNELS, "CUSHIM_MOCK_IDLE": 5}
        for name in ("consumer_does_not_wait", "producer_overwrites_too_soon", "relay_skips_its_wait"):
            for schedule in ("eager", "lazy", "random"):
                self.alone(name, "fixed", CUSHIM_MOCK_SCHEDULE=schedule, **settings)

    def alone(self, name, form, **keywords):
        return self.run_program(TWINS, name, form, LD_LIBRARY_PATH=BUILD / "src/mock/driver", **keywords)

    def test_a_report_names_both_calls_the_bytes_and_the_remedy(self):
        lines = (SOURCE / "tests/checks/order_twins.c").read_text().splitlines()
        first = lines.index("static void missing_wait(bool fixed) {") + 2
        for schedule in ("eager", "lazy"):
            report, text = self.twin("missing_wait", "buggy", "--schedule", schedule, PATH="/usr/bin:/bin")
            (finding,) = report["findings"]
            upload, launch, allocation = finding["calls"]
            self.assertEqual([call["function"] for call in finding["calls"]],
                             ["cuMemcpyHtoDAsync_v2", "cuLaunchKernel", "cuMemAlloc_v2"])
            self.assertEqual(launch["kernel"], "add")
            self.assertEqual(list(finding["memory"].values())[1:], [1024, 100, 28])
            self.assertEqual([upload["stack"][0][key] for key in ("function", "line")], ["missing_wait", first])
            self.assertEqual([call["stack"][0]["function"] for call in (launch, allocation)], ["launch_add", "start"])
            self.assertRegex(finding["remedy"], f"event on {upload['stream']} .* make {launch['stream']} wait")
            self.assertIn(f"order_twins.c:{first})", text)
            self.assertIn("bytes 100 to 127 of the 1024", text)
        self.assertEqual(report["calls"]["cuLaunchKernel"], 1)

    def test_the_program_never_meets_addr2line_in_its_own_wait(self):
        text = self.twin("relay_skips_its_wait", "buggy", "--schedule", "lazy", PATH="/usr/bin:/bin")[1]
        self.assertIn("at relay_skips_its_wait", text)

    def test_without_addr2line_a_site_is_a_binary_and_an_offset(self):
        self.assertRegex(self.twin("missing_wait", "buggy")[1], rf"at \? \({re.escape(str(TWINS))}\+0x[0-9a-f]+\)")

    def test_checks_can_be_chosen(self):
        choices = {"leaks": 0, " Races , leaks": 66, "none": 0, "all": 66, "race": 66, "all,-races": 0, "-leaks": 66}
        for choice, status in choices.items():
            self.twin("missing_wait", "buggy", "--check", choice, status=status)
        self.twin("stream_leaked", "buggy", "--check", "races", status=0)
        self.run_program(CUSHIM, "mock", TWINS, "stream_leaked", "buggy", CUSHIM_MOCK_CHECK=" ", status=66)
        self.assertEqual(self.alone("stream_leaked", "buggy").stderr, "")
        self.assertIn("leak", self.alone("stream_leaked", "buggy", CUSHIM_MOCK_CHECK="leaks", status=66).stderr)

    def test_a_finding_in_any_process_counts_and_repeats_are_folded(self):
        script = '"$0" stream_leaked buggy; "$0" stream_leaked buggy; exit 3'
        result = self.run_program(CUSHIM, "mock", "--", "sh", "-c", script, TWINS, status=66)
        self.assertEqual(re.findall("^cushim mock: (.*)", result.stderr, re.M),
                         ["leak: a stream was never released",
                          "1 finding, 2 with repeats; the program itself exited with status 3"])

    def test_calls_fail_on_request(self):
        cases = {
            ("cuMemAlloc:2:OUT_OF_MEMORY",): "cuMemAlloc(&y, SIZE) gave CUDA_ERROR_OUT_OF_MEMORY",
            (" cuMemAlloc_v2 : * : cuda_error_unknown ",): "cuMemAlloc(&x, SIZE) gave CUDA_ERROR_UNKNOWN",
            ("cuEventCreate:1:304", "cuMemAlloc:1:2"): "cuEventCreate(&event, 0) gave CUDA_ERROR_OPERATING_SYSTEM",
            ("cuMemAlloc:9:2,cuMemsetD8:1:DEVICE_LOST",): "cuMemsetD8(x, 0, SIZE) gave CUDA_ERROR_LAUNCH_FAILED",
        }
        for failures, expected in cases.items():
            options = [word for failure in failures for word in ("--fail", failure)]
            lines = self.twin("missing_wait", "fixed", *options, status=1)[1].splitlines()
            self.assertEqual([line for line in lines if "no process made the call" not in line], [expected])

    def test_a_failure_that_never_came_is_pointed_out(self):
        options = ["--fail", "cuMemAlloc:3:2"]
        self.assertIn("--fail cuMemAlloc:3:2 ", self.twin("missing_wait", "fixed", *options, status=0)[1])
        options = ["--fail", "cuMemAlloc:9:2,cuMemAlloc:2:2", "--fail", "cuGraphLaunch:*:2"]
        self.assertEqual(re.findall(r"--fail (\S+)", self.twin("missing_wait", "fixed", *options, status=1)[1]),
                         ["cuMemAlloc:9:2", "cuGraphLaunch:*:2"])

    def test_a_bad_option_is_named(self):
        bad = {
            "--fail": ["cuMemAlloc", "cuMemAlloc:0:2", "cuMemAllo:1:2", "cuMemAlloc:1:SUCCESS", "cuMemAlloc:1:0", "::",
                       "cuInit:1:2,", ",".join(["cuInit:1:2"] * 65), "cuInit:1:2" + " " * 300],
            "--check": ["", "speed", ",", "all,-speed"],
            "--hang": ["0", "soon", "0s", "2h", "5 days"],
            "--report": ["/absent/report.json"],
        }
        for option, values in bad.items():
            for value in values:
                self.assertIn(option, self.run_program(CUSHIM, "mock", option, value, "--", "true", status=2).stderr)

    def test_signals_reach_the_program(self):
        command = [CUSHIM, "mock", "--", "sh", "-c", "trap 'exit 5' TERM; echo; while :; do sleep 0.01; done"]
        for sent, status in {signal.SIGTERM: 5, signal.SIGKILL: -signal.SIGKILL}.items():
            with subprocess.Popen(command, stdout=subprocess.PIPE) as running:
                running.stdout.readline()
                running.send_signal(sent)
                self.assertEqual((running.communicate(timeout=60)[0], running.returncode), (b"", status))


if __name__ == "__main__":
    unittest.main()
