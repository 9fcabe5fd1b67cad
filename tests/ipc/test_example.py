"""examples/ipc_frames, as a user runs it."""

import unittest

from harness import BUILD, CUSHIM, Case

EXAMPLE = BUILD / "examples/ipc_frames"


class Frames(Case):
    def test_all_frames_are_right_under_every_schedule(self):
        for options in [], ["--schedule", "lazy"], ["--schedule", "random"]:
            with self.subTest(options):
                result = self.run_program(CUSHIM, "mock", *options, "--", EXAMPLE)
                self.assertRegex(result.stdout, r"^100 frames .* all were right\n$")

    def test_with_no_gpu_it_says_why(self):
        result = self.run_program(EXAMPLE, status=1, CUSHIM_DISABLE=1)
        self.assertIn("CUSHIM_DISABLE", result.stderr)
        self.assertEqual(result.stdout, "")


if __name__ == "__main__":
    unittest.main()
