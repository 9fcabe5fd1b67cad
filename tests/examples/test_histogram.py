import collections
import os
import random
import unittest

from harness import BUILD, Case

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


if __name__ == "__main__":
    unittest.main()
