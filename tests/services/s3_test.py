"""Runs batches on scenes in SeaweedFS, on loopback. Arguments: the program and harness.py's folder."""

import ctypes
import json
import os
import shutil
import socket
import subprocess
import sys
import unittest

from harness import FOLDER, OPTIONS, PROGRAM, batch, contents_of, fresh, run, skip, wait_until

KEY, SECRET = "TESTKEYID4711", "test-secret-0815"


def free_ports(count):
    sockets = [socket.create_server(("127.0.0.1", 0)) for _ in range(count)]
    ports = [server.getsockname()[1] for server in sockets]
    for server in sockets:
        server.close()
    return ports


def start_seaweed(folder):
    identity = {"name": "test", "credentials": [{"accessKey": KEY, "secretKey": SECRET}], "actions": ["Admin"]}
    (folder / "s3.json").write_text(json.dumps({"identities": [identity]}))
    names = [f"{part}.port{kind}" for part in ("master", "volume", "filer", "s3") for kind in ("", ".grpc")]
    ports = dict(zip(names, free_ports(len(names)), strict=True))
    words = ["-ip=127.0.0.1", "-ip.bind=127.0.0.1", f"-dir={folder}", "-s3", f"-s3.config={folder / 's3.json'}"]
    words += ["-master.volumeSizeLimitMB=64", "-master.telemetry=false", "-s3.port.iceberg=0"]
    words += [f"-{name}={port}" for name, port in ports.items()]
    os.environ.update(AWS_ACCESS_KEY_ID=KEY, AWS_SECRET_ACCESS_KEY=SECRET, AWS_HTTPS="NO", AWS_VIRTUAL_HOSTING="FALSE")
    os.environ.update(AWS_S3_ENDPOINT=f"127.0.0.1:{ports['s3.port']}", NO_PROXY="127.0.0.1", no_proxy="127.0.0.1")
    log = (folder / "weed.log").open("w")
    return subprocess.Popen(["weed", "server", *words], cwd=folder, stdout=log, stderr=log)


def open_gdal():
    """The program's own, for uploading and signing."""
    libraries = run("ldd", PROGRAM, check=True).stdout.split()
    gdal = ctypes.CDLL(next(word for word in libraries if "/libgdal" in word))
    gdal.CPLSetErrorHandler(gdal.CPLQuietErrorHandler)
    gdal.VSIGetSignedURL.restype = ctypes.c_char_p
    return gdal


def upload(path, key):
    wait_until(lambda: GDAL.CPLCopyFile(f"/vsis3/{key}".encode(), bytes(path)) == 0, 60)


class S3(unittest.TestCase):
    def setUp(self):
        self.out = fresh("s3") / "out"

    def assert_no_secret(self, *texts):
        stored = (path.read_bytes() for path in self.out.rglob("*") if path.is_file())
        for content in (*stored, *(text.encode() for text in texts)):
            for secret in (KEY, SECRET, "X-Amz-Signature"):
                self.assertNotIn(secret.encode(), content)

    def test_archives_and_folders_give_the_local_map_once(self):
        self.assertEqual(batch("s3://scenes/spring", "-o", self.out)["counts"]["mapped"], 3)
        self.assertEqual(contents_of(self.out), contents_of(FOLDER / "local"))
        again = batch("/vsis3/scenes/spring/*/GF2_*", "-o", self.out)
        self.assertEqual((again["counts"]["unchanged"], again["region"]), (3, "unchanged"))
        self.assert_no_secret()

    def test_a_wrong_key_is_a_failure_that_keeps_the_map(self):
        batch("s3://scenes/spring", "-o", self.out)
        report = batch(
            "s3://scenes/spring", "-o", self.out, exit_code=3, env=os.environ | {"AWS_SECRET_ACCESS_KEY": "x"}
        )
        self.assertEqual(report["region"], "unchanged")
        self.assertIn("signature", report["scenes"][-1]["reason"].lower())
        self.assertEqual(batch("s3://scenes/emptied", "-o", self.out)["region"], "unchanged")
        self.assertEqual(batch("s3://mistyped/spring", "-o", self.out, exit_code=3)["counts"]["failed"], 1)

    def test_signed_urls_work_and_are_kept_out_of_everything(self):
        archive = next(FOLDER.glob("in/0/*.tar.gz"))
        upload(FOLDER / "in/1/truth.tif", "scenes/other/image.tif")
        upload(FOLDER / "m.safetensors", "scenes/other/broken.tif")
        keys = [f"spring/0/{archive.name}", "other/image.tif", "other/broken.tif", "other/none.tif", "spring/0/dem.tif"]
        *urls, dem = (GDAL.VSIGetSignedURL(f"/vsis3/scenes/{key}".encode(), None).decode() for key in keys)
        self.assertIn(KEY, dem)
        options = [*OPTIONS[:2], "--settle", "0", "--dem", dem, "-o", self.out]
        for more in (["--dry-run"], [], ["--json"]):
            result = run(PROGRAM, "batch", *urls, *options, *more, env={"no_proxy": "127.0.0.1"})
            self.assert_no_secret(result.stdout, result.stderr)
        counts = json.loads(result.stdout)["counts"]
        self.assertEqual((counts["unchanged"], counts["failed"]), (2, 2), result.stdout)


if __name__ == "__main__":
    if not shutil.which("weed"):
        skip("weed was not found. Install conda-forge's seaweedfs.")
    server = start_seaweed(fresh("seaweed"))
    try:
        GDAL = open_gdal()
        upload(FOLDER / "in/0/classes.csv", "scenes/classes.csv")
        for file in sorted(FOLDER.glob("in/*/*")):
            upload(file, f"scenes/spring/{file.relative_to(FOLDER / 'in')}")
        unittest.main(argv=sys.argv[:1])
    finally:
        server.kill()
