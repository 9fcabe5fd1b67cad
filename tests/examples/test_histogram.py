import collections
import json
import os
import random
import unittest

from harness import BUILD, CUSHIM, Case

HISTOGRAM = BUILD / "examples/histogram"


def expected_counts(data):
    counts = collections.Counter(data)
    return "".join(f"{value} {counts[value]}\n" for value in range(256))


class OnTheCpu(Case):
    def histogram(self, *arguments, **options):
        return self.run_program(HISTOGRAM, *arguments, CUSHIM_DISABLE=1, **options)

    def test_counts_and_says_why_it_uses_the_cpu(self):
        for size in (0, 1, 65536, 300001):
            data = random.Random(size).randbytes(size)
            (self.folder / "data").write_bytes(data)
            result = self.histogram("--counts", self.folder / "data")
            self.assertEqual(result.stdout, expected_counts(data))
            self.assertIn("CUSHIM_DISABLE", result.stderr)

    def test_summary_of_a_pipe(self):
        output = self.histogram("/dev/stdin", stdin="abbb").stdout
        self.assertEqual(output, "4 bytes, 2 distinct values\nmost common: 98, 3 times (75.00%)\n")

    @unittest.skipIf(os.environ.get("CUSHIM_TEST_INSTRUMENTED"), "too slow under a sanitizer")
    def test_a_count_above_32_bits(self):
        with open(self.folder / "sparse", "wb") as file:
            file.seek((1 << 32) + 5)
            file.write(b"\x07")
        lines = self.histogram("--counts", self.folder / "sparse").stdout.splitlines()
        self.assertEqual((lines[0], lines[7]), (f"0 {(1 << 32) + 5}", "7 1"))

    def test_names_the_cause_of_a_bad_file(self):
        self.assertRegex(self.histogram(self.folder / "absent", status=1).stderr, "absent: No such file")
        self.assertIn("Is a directory", self.histogram(self.folder, status=1).stderr)
        self.assertIn("usage", self.histogram("--count", "x", status=2).stderr)


class OnTheMock(Case):
    def test_a_large_file_goes_through_the_copier(self):
        size = (64 << 20) + 2001
        marks = random.Random(1).randbytes(1000)
        with open(self.folder / "large", "wb") as file:
            for end in (1000, (64 << 20) + 500, size):
                file.seek(end - len(marks))
                file.write(marks)
        counts = collections.Counter(3 * marks)
        counts[0] += size - 3 * len(marks)
        expected = "".join(f"{value} {counts[value]}\n" for value in range(256))
        report = self.folder / "report.json"
        options = ["--kernels", "libexample-kernels.so", "--report", report]
        result = self.run_program(CUSHIM, "mock", *options, "--", HISTOGRAM, "--counts", self.folder / "large")
        self.assertEqual((result.stdout, result.stderr), (expected, ""))
        # The one pinned allocation is the byte by which the copier watches its context.
        calls = json.loads(report.read_text())["calls"]
        self.assertEqual(calls["cuMemHostAlloc"], 1)
        self.assertIn("cuCtxGetId", calls)


if __name__ == "__main__":
    unittest.main()
