"""Holds the mock to what a real GPU answered. The argument is the schedule, or "real" for a GPU."""

import re
import sys
import unittest

from harness import BUILD, CUSHIM, SOURCE, Case

SCHEDULE = sys.argv.pop(1)


class Hardware(Case):
    def on_driver(self, *command, misbehaves=False):
        if SCHEDULE == "real":
            return self.run_program(*command).stdout
        # The questions have their own, shorter patience with a hang.
        options = ["--kernels", BUILD / "tests/libtest-kernels.so", "--schedule", SCHEDULE, "--hang", "60000"]
        result = self.run_program(CUSHIM, "mock", *options, "--", *command, status=66 if misbehaves else 0)
        self.assertNotRegex(result.stderr, "cushim mock: (race|source-changed):")
        return result.stdout

    @unittest.skipUnless((BUILD / "tests/ask").exists(), "the questions need the headers of CUDA 13")
    def test_conformance(self):
        recorded = (SOURCE / "tests/conformance/answers.txt").read_text().splitlines()
        # Some ask what becomes of a leak, or of a stale handle.
        answers = self.on_driver(BUILD / "tests/ask", misbehaves=True).splitlines()
        self.assertEqual(len(answers), len(recorded))
        for expected, answer in zip(recorded, answers):
            with self.subTest(expected):
                # Where the driver crashes, the mock gives an error.
                if expected.endswith("= crash") and SCHEDULE != "real":
                    expected = expected.replace("= crash", "= INVALID_VALUE")
                self.assertEqual(answer, expected)

    def test_differential(self):
        summary = self.on_driver(BUILD / "tests/replay", SOURCE / "tests/differential/recording.txt")
        self.assertGreater(int(re.fullmatch(r"(\d+) calls .* of which 0 differ\n", summary)[1]), 100000)


if __name__ == "__main__":
    unittest.main()
