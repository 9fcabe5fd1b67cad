"""The mock as libcuda.so.1, and `cushim mock`."""

import json
import os
import random
import re
import shutil
import signal
import subprocess
import sys
import unittest

from harness import BUILD, CUSHIM, SOURCE, Case, needs_glibc

DRIVER = BUILD / "src/mock/driver"
INSTRUMENTED = os.environ.get("CUSHIM_TEST_INSTRUMENTED")
foreign = unittest.skipIf(INSTRUMENTED, "other programs cannot load a sanitized library")

CLIENT = """
import ctypes, os, sys
cu = ctypes.CDLL("libcuda.so.1")
context, pointer = ctypes.c_void_p(), ctypes.c_uint64()
def start():
    assert cu.cuInit(0) == cu.cuDevicePrimaryCtxRetain(ctypes.byref(context), 0) == cu.cuCtxSetCurrent(context) == 0
class Handle(ctypes.Structure):
    _fields_ = [("bytes", ctypes.c_ubyte * 64)]
"""


class Command(Case):
    def info(self, *options, **variables):
        result = self.run_program(CUSHIM, "mock", *options, "--", CUSHIM, "info", "--json", status=None, **variables)
        return json.loads(result.stdout)

    def client(self, code, *options, **keywords):
        return self.run_program(CUSHIM, "mock", *options, "--", sys.executable, "-c", CLIENT + code, **keywords)

    def test_sizes_as_people_type_them(self):
        sizes = {"64M": 64 << 20, "1.5GiB": 3 << 29, "2 gb": 2 << 30, " 512 Mi ": 512 << 20, "4096": 4096, ".5k": 512}
        for text, size in sizes.items():
            self.assertEqual(self.info("--memory", text)["devices"][0]["memory_bytes"], size, text)

    def test_options_take_effect(self):
        report = self.info("--devices=3", "--driver-version", "12.2", "--schedule", "Lazy", CUSHIM_LIBCUDA="/other")
        self.assertEqual((len(report["devices"]), report["driver_version"]), (3, 12020))

    def test_options_as_people_type_them(self):
        for version in ("v12.2", "CUDA 12.2", '"12.2"\r'):
            self.assertEqual(self.info("--Driver_Version", version)["driver_version"], 12020, version)
        kernels = f"{BUILD}/tests/libtest-kernels.so\r"
        variables = {"CUSHIM_MOCK_SKIP_KERNELS": "y", "CUSHIM_MOCK_KERNELS": kernels, "CUSHIM_MOCK_SEED": " "}
        report = self.info("-device", "2", "--hang", "5s", "--idle=100ms", "--checks", "all,-leak", **variables)
        self.assertEqual(len(report["devices"]), 2)
        for failure in ("cuinit:1:oom", '"cuInit:1:out-of-memory"'):
            self.assertIn("OUT_OF_MEMORY", self.info("--fail", failure)["advice"])

    def test_a_capability_is_taken_in_each_spelling(self):
        for spelling in "8.0", "8", "80", "sm_80", " SM_80\r", "compute_80":
            device = self.info("--capability", spelling)["devices"][0]
            self.assertEqual(device["capability"], "8.0")

    def test_a_target_with_a_suffix_names_its_gpu(self):
        for target, capability in {"sm_90a": "9.0", "compute_100f": "10.0", "120A": "12.0"}.items():
            self.assertEqual(self.info("--capability", target)["devices"][0]["capability"], capability)

    def test_a_wrong_capability_is_answered_with_those_that_exist(self):
        message = self.run_program(CUSHIM, "mock", "--capability", "9.5", "true", status=2).stderr
        tried = [str(tenths / 10) for tenths in range(40, 140)]
        taken = [text for text in tried
                 if not self.run_program(CUSHIM, "mock", "--capability", text, "true", status=None).returncode]
        self.assertEqual(re.findall(r"\d+\.\d", message.partition("expected")[2]), taken)

    def test_the_wrong_part_of_a_failure_is_named(self):
        cases = {"cudaMaloc:1:OOM": "a function", "cuInit:0:OOM": "the number", "cuInit:1:OOPS": "an error",
                 "cuInit:1": "FUNCTION:N:ERROR", ",".join(["cuInit:1:2"] * 65): "at most 64"}
        for failure, expected in cases.items():
            for result in (self.run_program(CUSHIM, "mock", "--fail", failure, "true", status=2),
                           self.run_program(CUSHIM, "mock", "true", CUSHIM_MOCK_FAIL=failure, status=2)):
                self.assertIn("; expected " + expected, result.stderr)

    def test_a_bad_option_is_named(self):
        bad = {
            "--memory": ["", "0", "-1G", "1,5G", "12 parsecs", "1.5", "2T", "99999999999999999999G", "1e3"],
            "--devices": ["0", "65", "two", "1.5"],
            "--driver-version": ["12.", "1.2", "latest", "12.2.0.1", "12020.1"],
            "--capability": ["7.7", "sm_", "4", "7,5", "900", "sm_75a", "sm_90f", "a"],
            "--threads": ["0", "1025", "all"],
            "--schedule": ["sometimes"],
            "--seed": ["-1", str(1 << 64)],
            "--kernels": ["/absent.so", str(BUILD / "tests/libfake-impostor.so")],
        }
        for option, values in bad.items():
            for value in values:
                self.assertIn(option, self.run_program(CUSHIM, "mock", option, value, "--", "true", status=2).stderr)
                if value:
                    variable = {"CUSHIM_MOCK_" + option[2:].upper().replace("-", "_"): value}
                    self.assertIn(value, self.run_program(CUSHIM, "mock", "--", "true", status=2, **variable).stderr)
        self.run_program(CUSHIM, "mock", "--seed", "1", "--", "true", CUSHIM_MOCK_SEED="overridden")
        self.run_program(CUSHIM, "mock", BUILD / "examples/overlap", CUSHIM_MOCK_KERNELS="libexample-kernels.so")
        for words in (["--report", "--check", "none"], ["--report", "-"]):
            self.assertIn("path of a file", self.run_program(CUSHIM, "mock", *words, "--", "true", status=2).stderr)
        self.assertIn("--frob", self.run_program(CUSHIM, "mock", "--frob", "--", "true", status=2).stderr)
        self.assertIn("needs a value", self.run_program(CUSHIM, "mock", "--seed", "--", "true", status=2).stderr)
        self.assertIn("no program", self.run_program(CUSHIM, "mock", "--", status=2).stderr)

    def test_help_is_found_among_the_options_but_not_the_programs(self):
        for words in (["mock", "--devices", "2"], ["bench", "--json", "pool"], ["info", "--json"], ["mock"], []):
            self.assertRegex(self.run_program(CUSHIM, *words, "--help").stdout, "^usage: cushim info")
        self.assertEqual(self.run_program(CUSHIM, "mock", "echo", "a", "--help").stdout, "a --help\n")

    def test_passes_on_the_exit_status_and_reaches_children(self):
        self.run_program(CUSHIM, "mock", "--", "sh", "-c", "exit 7", status=7)
        self.run_program(CUSHIM, "mock", "sh", "-c", "kill -TERM $$", status=-signal.SIGTERM)
        self.assertIn("absent", self.run_program(CUSHIM, "mock", "--", "/absent", status=127).stderr)
        child = self.run_program(CUSHIM, "mock", "--devices", "2", "--", "sh", "-c", 'cd / && "$0" info', CUSHIM)
        self.assertIn("device 1", child.stdout)

    def test_its_folder_alone_gives_one_device(self):
        report = json.loads(self.run_program(CUSHIM, "info", "--json", LD_LIBRARY_PATH=DRIVER).stdout)
        self.assertEqual([device["memory_bytes"] for device in report["devices"]], [80 << 30])
        result = self.run_program(CUSHIM, "info", LD_LIBRARY_PATH=DRIVER, CUSHIM_MOCK_MEMORY="lots", status=1)
        self.assertIn("CUSHIM_MOCK_MEMORY", result.stderr)

    def test_visible_devices(self):
        uuids = [device["uuid"] for device in self.info("--devices", "3")["devices"]]
        cases = {"2,0": [2, 0], "1,7,0": [1], uuids[2][:8]: [2], f"{uuids[1]},0": [1, 0], "": [], "-1": []}
        for visible, numbers in cases.items():
            report = self.info("--devices", "3", CUDA_VISIBLE_DEVICES=visible)
            self.assertEqual([device["uuid"] for device in report["devices"]], [uuids[n] for n in numbers], visible)
            self.assertEqual(report["state"], "ready" if numbers else "no-device")

    def test_exports_every_entry_point_and_the_coverage_page_is_current(self):
        listed = re.findall(r"^cu\w+", (SOURCE / "loader/entry-points.txt").read_text(), re.M)
        exported = re.findall(r" T (cu\S+)", self.run_program("nm", "-D", DRIVER / "libcuda.so.1").stdout)
        self.assertEqual(sorted(exported), sorted(listed))
        page = (SOURCE / "docs/mock-coverage.md").read_text()
        self.assertEqual(page, (BUILD / "src/mock/mock-coverage.md").read_text(), "run ninja mock-coverage")

    def test_histogram_takes_its_gpu_path(self):
        data = self.folder / "data"
        histogram = BUILD / "examples/histogram"
        for size in (0, 4 << 20, (13 << 20) + 1):
            data.write_bytes(random.Random(size).randbytes(size))
            expected = self.run_program(histogram, "--counts", data, CUSHIM_DISABLE=1).stdout
            for schedule in ("eager", "lazy", "random"):
                options = ["--schedule", schedule]
                result = self.run_program(CUSHIM, "mock", *options, "--", histogram, "--counts", data)
                self.assertEqual((result.stdout, result.stderr), (expected, ""))

    def test_the_benchmarks_run_and_give_json(self):
        groups = ["loader", "modules"] + (["pool", "ipc", "mock"] if os.environ.get("CUSHIM_TEST_SLOW") else [])
        for group in groups:
            options = ["--skip-kernels", "--hang", "60000"]
            result = self.run_program(CUSHIM, "mock", *options, "--", CUSHIM, "bench", "--json", group)
            rows = [row for row in json.loads(result.stdout)["results"] if "skipped" not in row]
            self.assertEqual({row["group"] for row in rows}, {group})
            self.assertTrue(all(row["value"] > 0 for row in rows), rows)

    @foreign
    @needs_glibc
    def test_refuses_what_it_lacks_and_says_so_once(self):
        code = "start(); print([cu.cuGraphicsUnregisterResource(None) for _ in range(2)])"
        result = self.client(code)
        self.assertEqual(result.stdout, "[801, 801]\n")
        self.assertEqual(re.findall(r"cu[A-Z]\w+", result.stderr.splitlines()[0]), ["cuGraphicsUnregisterResource"])
        self.assertRegex(result.stderr, r"^.*\ncushim mock: 2 calls were refused as not modelled: \w+ \(2\)\n$")

    @foreign
    @needs_glibc
    def test_the_host_cannot_read_a_device_pointer(self):
        code = "start(); cu.cuMemAlloc_v2(ctypes.byref(pointer), 8); ctypes.string_at(pointer.value, 1)"
        self.client(code, status=-signal.SIGSEGV)

    @foreign
    @needs_glibc
    def test_shared_memory_leaves_nothing_behind_and_keeps_other_users_out(self):
        export = """
start(); handle = Handle()
cu.cuMemAlloc_v2(ctypes.byref(pointer), 8); cu.cuIpcGetMemHandle(ctypes.byref(handle), pointer)
print(bytes(handle).hex(), flush=True); sys.stdin.read()
"""
        before = set(os.listdir("/dev/shm"))
        command = [CUSHIM, "mock", "--", sys.executable, "-c", CLIENT + export]
        environment = os.environ | {"TMPDIR": str(self.folder)}
        with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=environment) as exporter:
            handle = f"Handle.from_buffer_copy(bytes.fromhex({exporter.stdout.readline().decode()!r}))"
            attempt = f"start(); print(cu.cuIpcOpenMemHandle_v2(ctypes.byref(pointer), {handle}, 1)); "
            attempt += "cu.cuIpcCloseMemHandle(pointer)"
            self.assertEqual(self.client(attempt).stdout, "0\n")
            if os.geteuid() == 0:
                self.assertNotEqual(self.client("os.setuid(65534); " + attempt).stdout, "0\n")
            exporter.kill()
        self.assertEqual(self.client(attempt).stdout, "400\n")
        self.assertEqual((set(os.listdir("/dev/shm")), os.listdir(self.folder)), (before, []))

    @foreign
    @unittest.skipUnless(shutil.which("ffmpeg"), "ffmpeg is not installed")
    @needs_glibc
    def test_ffmpeg_gets_its_frames_back(self):
        source = "-v error -f lavfi -i testsrc2=s=320x240:r=10:d=1 -vf".split()
        expected = self.run_program("ffmpeg", *source, "format=nv12", "-f", "md5", "-").stdout
        self.assertRegex(expected, "^MD5=")
        for schedule in ("eager", "lazy", "random"):
            device = "-init_hw_device cuda=g:0 -filter_hw_device g".split()
            filters = ["format=nv12,hwupload,hwdownload,format=nv12", "-f", "md5", "-"]
            mock = [CUSHIM, "mock", "--schedule", schedule, "--"]
            result = self.run_program(*mock, "ffmpeg", *device, *source, *filters)
            self.assertEqual((result.stdout, result.stderr), (expected, ""))


if __name__ == "__main__":
    unittest.main()
