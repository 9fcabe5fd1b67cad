"""Correct programs that synchronise in unusual ways get no report, optimised or with -G."""

import os
import unittest
from pathlib import Path

from cuda_programs import CudaCase

HERE = Path(__file__).resolve().parent
slow = unittest.skipUnless(os.environ.get("CUSHIM_TEST_SLOW"), "it is slow to compile: set CUSHIM_TEST_SLOW=1")


class Programs(CudaCase):
    def assert_clean(self, name, *compiler_options):
        program = self.compile(HERE / name, *compiler_options)
        for options in ["--threads", "1"], ["--threads", "3", "--schedule", "random", "--seed", "5"]:
            self.assert_prints("done\n", program, options=options)

    def test_idioms(self):
        self.assert_clean("idioms.cu")

    @slow
    def test_idioms_for_debugging(self):
        self.assert_clean("idioms.cu", "-G")

    @slow
    def test_thrust(self):
        self.assert_clean("in_place.cu", "-arch=compute_90")  # for CUB's bulk copies

    @slow
    def test_thrust_for_debugging(self):
        self.assert_clean("in_place.cu", "-G")


if __name__ == "__main__":
    unittest.main()
