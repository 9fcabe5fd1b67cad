"""The entry-point list, the command that extends it, and the search for headers."""

import hashlib
import sys
import unittest

from harness import BUILD, SOURCE, Case

sys.path.insert(0, str(SOURCE / "loader"))
import toolkit  # noqa: E402


class Generator(Case):
    def tool(self, name, *arguments, **options):
        return self.run_program(sys.executable, SOURCE / "loader" / name, *arguments, **options)

    def headers(self, where, version=14000, typedefs=()):
        include = self.folder / where
        include.mkdir(parents=True)
        (include / "cuda.h").write_text(f"#define CUDA_VERSION {version}\n")
        lines = [f"typedef CUresult (CUDAAPI *PFN_{name})(int x);\n" for name in typedefs]
        (include / "cudaTypedefs.h").write_text("".join(lines))
        return include

    def test_the_list_is_only_appended_to(self):
        names = "\n".join(entry.name for entry in toolkit.read_list()[:702])
        self.assertEqual(hashlib.sha256(names.encode()).hexdigest()[:16], "45a4e2169b07942d")

    def test_a_new_toolkit_is_appended_once(self):
        listing = self.folder / "list"
        listing.write_text("cuInit 2000 12000\ncuMemFree 2000 12000\n")
        include = self.headers("new", typedefs=["cuMemFree_v2000", "cuMemFree_v3020", "cuLaunchKernel_v7000_ptsz"])
        for _ in range(2):
            self.tool("add_toolkit.py", include, BUILD / "tests/libfake-driver.so", "--list", listing)
        entries = toolkit.read_list(listing)
        self.assertEqual([entry.name for entry in entries[:2]], ["cuInit", "cuMemFree"])
        self.assertIn(toolkit.Entry("cuMemFree_v2", 3020, 14000), entries)
        self.assertIn(toolkit.Entry("cuLaunchKernel_ptsz", 7000, 14000), entries)
        self.assertIn(toolkit.Entry("cuEGLApiInit", 14000, 0), entries)

    def test_headers_are_found_in_the_stated_order(self):
        places = {
            "CUDA_PATH": self.headers("a/include"),
            "CUDA_HOME": self.headers("b/include"),
            "CONDA_PREFIX": self.headers("c/targets/x86_64-linux/include"),
        }
        variables = {name: self.folder / prefix for name, prefix in zip(places, "abc")}
        for name, include in places.items():
            self.assertEqual(self.tool("find_headers.py", "/", "/", **variables).stdout.strip(), str(include))
            variables[name] = self.headers(f"old-{name}/include", version=11080).parent

    def test_a_chosen_folder_is_checked(self):
        self.assertIn("cuda.h", self.tool("find_headers.py", "/", "/", self.folder, status=1).stderr)
        self.assertIn("12000", self.tool("find_headers.py", "/", "/", self.headers("a", 11080), status=1).stderr)

    def test_the_two_spellings_of_the_option_must_agree(self):
        first, second = self.headers("a"), self.headers("b")
        (self.folder / "meson-private").mkdir()
        (self.folder / "meson-private/cmd_line.txt").write_text(f"[options]\ncuda_include = {first}\n")
        for other in ("", first):
            self.assertEqual(self.tool("find_headers.py", self.folder, "/", other).stdout.strip(), str(first))
        self.assertIn("one of the two", self.tool("find_headers.py", self.folder, "/", second, status=1).stderr)


if __name__ == "__main__":
    unittest.main()
