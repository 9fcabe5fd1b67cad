"""The mock as a guest in a process: closed descriptors, exits, the host's limits, and hidden symbols."""

import json
import os
import platform
import unittest
from pathlib import Path

from harness import BUILD, CUSHIM, Case, needs_glibc

SITUATIONS = BUILD / "tests/mock-situations"
PLUGIN = BUILD / "tests/libmock-plugin.so"
SUCCESS, OUT_OF_MEMORY, DEINITIALIZED, OPERATING_SYSTEM, NOT_SUPPORTED = "0", "2", "4", "304", "801"
plain_build = unittest.skipIf(os.environ.get("CUSHIM_TEST_INSTRUMENTED"), "a sanitizer cannot run in this situation")


class Process(Case):
    def situation(self, name, *options, status=0, **variables):
        """Gives the words of the output, and the lines of the standard error."""
        checks = [] if "--check" in options else ["--check", "races,handles,hangs"]
        command = [CUSHIM, "mock", *checks, *options, "--", SITUATIONS, name]
        result = self.run_program(*command, status=status, **variables)
        return result.stdout.split(), result.stderr.splitlines()

    def assert_limit(self, outcome, results, *words):
        """There is one message, however many calls have met the limit."""
        self.assertEqual((outcome[0], len(outcome[1])), (results, 1), outcome)
        for word in ("host limit", *words):
            self.assertIn(word, outcome[1][0])

    def test_its_files_never_take_a_standard_descriptor(self):
        self.situation("closed_descriptors")

    def test_the_command_keeps_its_messages_out_of_the_report(self):
        report = self.folder / "report.json"
        script = '"$0" mock --report "$1" --fail cuMemAlloc:1:2 -- "$2" start <&- >&- 2>&-'
        self.run_program("sh", "-c", script, CUSHIM, report, SITUATIONS)
        self.assertEqual(json.loads(report.read_text())["calls"]["cuInit"], 1)

    @plain_build
    def test_a_signal_handler_may_exit(self):
        self.assertEqual(self.situation("exit_under_the_lock", status=5), ([DEINITIALIZED], []))
        self.assertEqual(self.situation("exit_in_a_wait", status=5), ([DEINITIALIZED], []))
        # The signal may also come between two fills.
        self.assertIn(self.situation("exit_in_a_fill", status=5), [([DEINITIALIZED], []), ([SUCCESS], [])])

    def test_a_busy_thread_does_not_hold_up_the_exit(self):
        self.assertEqual(self.situation("exit_beside_a_busy_thread"), ([], []))

    def test_the_limit_on_file_size(self):
        self.assert_limit(self.situation("file_size"), [OPERATING_SYSTEM] * 3 + [SUCCESS], "ulimit -f")

    def test_the_command_still_checks_under_a_small_limit_on_file_size(self):
        script = 'ulimit -f 100; "$0" mock -- "$1" stream_leaked buggy'
        result = self.run_program("sh", "-c", script, CUSHIM, BUILD / "tests/twins", status=66)
        self.assertRegex(result.stderr, "(?s)ulimit -f.*checked alone.*leak")

    def test_the_limit_on_open_files(self):
        results = [OPERATING_SYSTEM, OPERATING_SYSTEM, OUT_OF_MEMORY, SUCCESS]
        self.assert_limit(self.situation("open_files"), results, "ulimit -n")

    @plain_build
    def test_the_limit_on_address_space(self):
        outcome = self.situation("address_space", "--kernels", PLUGIN)
        self.assert_limit(outcome, [OUT_OF_MEMORY, SUCCESS, OUT_OF_MEMORY], "ulimit -v", "--memory")

    @plain_build
    @unittest.skipIf(int(Path("/proc/sys/vm/max_map_count").read_text()) > 1 << 21, "too many mappings are allowed")
    def test_the_limit_on_mappings(self):
        self.assert_limit(self.situation("mappings"), ["filling", OPERATING_SYSTEM], "vm.max_map_count")

    @plain_build
    @unittest.skipIf(os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") > 1 << 39, "the machine is too large")
    def test_it_stops_before_the_host_runs_out_of_memory(self):
        for schedule in ("eager", "lazy"):
            outcome = self.situation("too_much_memory", "--memory", "1T", "--schedule", schedule)
            self.assert_limit(outcome, [OUT_OF_MEMORY] * 3 + [SUCCESS] * 2, "--memory")

    def test_a_constructor_may_call_the_driver_while_the_mock_starts(self):
        self.run_program(SITUATIONS, "start", CUSHIM_MOCK_KERNELS=PLUGIN)

    def test_an_export_does_not_wait_for_a_kernel_and_loses_none_of_its_writes(self):
        outcome = self.situation("export_during_a_kernel", "--kernels", PLUGIN, "--check", "hangs", "--hang", "60000")
        self.assertEqual(outcome, ([SUCCESS, "7"], []))

    def test_an_import_does_not_wait_for_ever(self):
        output, messages = self.situation("import_during_a_kernel", "--kernels", PLUGIN, "--hang", "50")
        self.assertEqual((output, len(messages)), ([NOT_SUPPORTED, "0"], 2))
        self.assertRegex(messages[0], "cuIpcOpenMemHandle.*--hang")
        self.assertIn("1 call was refused", messages[1])

    @unittest.skipUnless(platform.libc_ver()[0] == "glibc", "only glibc can hide a symbol from dlsym alone")
    @needs_glibc
    def test_an_older_driver_hides_from_dlsym_what_a_linked_program_still_finds(self):
        self.assertEqual(self.situation("newer_entry_point", "--driver-version", "11.7"), (["1", "1", SUCCESS], []))
        output, messages = self.situation("newer_entry_point", "--driver-version", "11.6")
        self.assertEqual(output, ["1", "0", NOT_SUPPORTED])
        self.assertEqual(messages, ["cushim mock: cuModuleGetLoadingMode needs CUDA 11.7, and this driver is 11.6"])


if __name__ == "__main__":
    unittest.main()
