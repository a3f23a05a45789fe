"""Runs a batch on a file system that fills up at one point after another. Arguments as for the other tests here."""

import json
import shutil
import sys
import unittest

from harness import FOLDER, OPTIONS, PROGRAM, batch, contents_of, enter_namespaces, fresh, run


class FullDisk(unittest.TestCase):
    def test_the_old_map_stays_and_the_next_run_gives_the_same_as_with_room(self):
        folder = fresh("full")
        batch(FOLDER / "in/0", "-o", folder / "start")
        before = contents_of(folder / "start")
        shutil.copytree(folder / "start", folder / "roomy", symlinks=True)
        batch(FOLDER / "in", "-o", folder / "roomy")
        after = contents_of(folder / "roomy")

        disk = folder / "disk"
        disk.mkdir()
        run("mount", "-t", "tmpfs", "-o", "size=200m", "none", disk, check=True)
        exit_codes = set()
        for kilobytes in (0, 8, 200, 1000, 2500, 4000, 5000, 6000, 7000, 8000, 9000, 10_000, 12_000, 100_000):
            with self.subTest(kilobytes=kilobytes):
                shutil.rmtree(disk / "out", ignore_errors=True)
                shutil.copytree(folder / "start", disk / "out", symlinks=True)
                (disk / "filler").write_bytes(bytes(shutil.disk_usage(disk).free - 1024 * kilobytes))
                result = run(PROGRAM, "batch", FOLDER / "in", *OPTIONS, "--jobs", 1, "-o", disk / "out")
                (disk / "filler").unlink()
                exit_codes.add(result.returncode)
                if result.returncode != 0:
                    self.assertRegex(result.stderr, "disk is full|No space left")
                self.assertEqual(contents_of(disk / "out"), before if result.returncode else after, result.stderr)
                for line in (disk / "out/log.jsonl").read_text().splitlines():
                    json.loads(line)
                batch(FOLDER / "in", "-o", disk / "out")
                self.assertEqual(contents_of(disk / "out"), after)
        # It was full for the scenes, for the region, and not at all.
        self.assertEqual(exit_codes, {3, 1, 0})


if __name__ == "__main__":
    enter_namespaces("--mount")
    unittest.main(argv=sys.argv[:1])
