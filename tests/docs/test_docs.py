"""Holds the manual to the code."""

import json
import os
import re
import unittest

from harness import BUILD, CUSHIM, SOURCE, Case, needs_glibc

PAGES = {path: path.read_text() for path in [SOURCE / "README.md", *sorted((SOURCE / "docs").glob("*.md"))]}
HEADERS = "".join(path.read_text() for path in (SOURCE / "include/cushim").glob("*.h*"))


def blocks(language):
    found = [
        (path.name, text) for path, page in PAGES.items()
        for text in re.findall(rf"^```{language}\n(.*?)^```$", page, re.M | re.S)
    ]
    assert found, language
    return found


class Docs(Case):
    def test_every_block_names_a_language_that_is_checked(self):
        for path, page in PAGES.items():
            languages = set(re.findall(r"^```(.*)", page, re.M)[::2])
            self.assertLessEqual(languages, {"c", "cuda", "sh", "json", "meson", "cmake", "ini", "text"}, path)

    @unittest.skipIf(os.environ.get("CUSHIM_TEST_INSTRUMENTED"), "the plain build checks them")
    @needs_glibc
    def test_c_blocks_compile_and_the_programs_run(self):
        flags = ["-std=gnu11", "-Wall", "-Wextra", "-Werror", f"-I{SOURCE}/include", f"-I{BUILD}/include"]
        flags += ["-isystem", os.environ["CUSHIM_TEST_CUDA_INCLUDE"]]
        libraries = [BUILD / "src" / name for name in ("mock/libcushim-mock.a", "libcushim-dropin.a", "libcushim.a")]
        system = [f"-l{name}" for name in ["pthread", "dl", "m", *os.environ["CUSHIM_TEST_DECOMPRESSORS"].split()]]
        for name, text in blocks("c"):
            with self.subTest(name, text=text):
                self.run_program("cc", *flags, "-xc", "-c", "-", stdin=text, cwd=self.folder)
                if "main(void)" in text:
                    extra = ["-lcmocka"] if "cmocka" in text else []
                    self.run_program("cc", "./-.o", *libraries, *extra, *system, cwd=self.folder)
                    self.run_program(CUSHIM, "mock", "--", self.folder / "a.out")

    def test_other_blocks_parse(self):
        for _, text in blocks("sh"):
            self.run_program("bash", "-n", stdin=text)
        for _, text in blocks("json"):
            json.loads(text)

    def test_build_files_and_cuda_programs_are_those_that_are_tested(self):
        patterns = {"meson": ["tests/consumers/*/meson.build"], "ini": ["tests/consumers/*/cushim.wrap"],
                    "cmake": ["tests/consumers/*/CMakeLists.txt"], "cuda": ["examples/*.cu", "tests/consumers/*/*.cu"]}
        for language, files in patterns.items():
            texts = [file.read_text() for pattern in files for file in SOURCE.glob(pattern)]
            lines = set("".join(texts).splitlines())
            for name, text in blocks(language):
                self.assertLessEqual(set(text.splitlines()), lines, name)

    def test_links_and_names_exist(self):
        for path, page in PAGES.items():
            for target, _, heading in (link.partition("#") for link in re.findall(r"\]\(([^:)]+)\)", page)):
                linked = (path.parent / target).resolve() if target else path
                self.assertTrue(linked.exists(), linked)
                if heading:
                    self.assertRegex(linked.read_text(), f"(?im)^#+ {heading.replace('-', '[- ]')}$")
            for name in re.findall(r"`(cushim_[a-z]\w+)[(`]", page):
                self.assertTrue(re.search(rf"\b{name}\b", HEADERS), f"{path.name}: {name}")
            self.assertIn(path.name, PAGES[SOURCE / "README.md"] + "README.md")

    def test_each_path_in_the_source_tree_exists(self):
        pattern = r"(?<![\w/.-])(?:\.ci|bench|docs|examples|include/cushim|loader|packaging|src|tests)/[\w./*-]*"
        named = {(path.name, name.rstrip(".")) for path, page in PAGES.items() for name in re.findall(pattern, page)}
        self.assertGreater(len(named), 40)
        self.assertEqual({(page, name) for page, name in named if not any(SOURCE.glob(name.rstrip("/")))}, set())

    def test_each_source_folder_is_described(self):
        sources = [*SOURCE.glob("src/*/*.c"), *SOURCE.glob("src/mock/*/*.c")]
        folders = {path.parent.relative_to(SOURCE) for path in sources}
        described = set(re.findall(r"`([\w/]+)/`", PAGES[SOURCE / "docs/architecture.md"]))
        self.assertEqual({str(folder) for folder in folders} - described, set())

    def test_each_option_and_variable_is_documented(self):
        source = "".join((SOURCE / "src" / name).read_text()
                         for name in ("mock/instance/settings.c", "mock/instance/settings.h", "cli/mock.c"))
        options = set(re.findall(r'"(--[a-z-]+)"', source))
        self.assertGreater(len(options), 10)
        settings = PAGES[SOURCE / "docs/settings.md"]
        manual = (SOURCE / "packaging/cushim.1").read_text().replace("Fl \\-", "--").replace("\\-", "-")
        for text in (settings, manual, self.run_program(CUSHIM, "--help").stdout):
            self.assertEqual(options - set(re.findall(r"--[a-z-]+", text)), set())
        variables = re.findall(r'"(CUSHIM_\w+)"', source + (SOURCE / "loader/settings.c").read_text())
        self.assertGreater(len(variables), 10)
        self.assertEqual(set(variables) - set(re.findall(r"\w+", settings)), set())


if __name__ == "__main__":
    unittest.main()
