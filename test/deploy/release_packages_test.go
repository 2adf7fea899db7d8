//go:build cgo && linux

package deploy

import (
	"archive/zip"
	"crypto/sha256"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"testing"

	"github.com/gpuexporter/gpu-exporter/internal/testkit"
)

const pythonProgram = `
import os, gpulog
with gpulog.Meter("step", gpulog.Quantity.HOST_TIME):
    print(gpulog.library_path(), os.listdir(gpulog.include_dir()))`

// packagedFiles gives the path in an archive of files that a deb and an rpm install.
var packagedFiles = map[string]string{
	"/usr/bin/gpu-exporter":                        "bin/gpu-exporter",
	"/usr/lib/libgpulog.so":                        "lib/libgpulog.so",
	"/usr/include/gpulog.h":                        "include/gpulog.h",
	"/usr/include/gpulog/host.h":                   "include/gpulog/host.h",
	"/usr/lib/cmake/gpulog/gpulogConfig.cmake":     "lib/cmake/gpulog/gpulogConfig.cmake",
	"/usr/share/pkgconfig/gpulog.pc":               "lib/pkgconfig/gpulog.pc",
	"/usr/lib/systemd/system/gpu-exporter.service": "share/gpu-exporter.service",
	"/usr/share/gpu-exporter/LICENSE":              "LICENSE",
	"/usr/share/gpu-exporter/THIRD_PARTY_NOTICES":  "share/THIRD_PARTY_NOTICES",
}

func fileDigest(t *testing.T, path string) string {
	return fmt.Sprintf("%x", sha256.Sum256([]byte(testkit.ReadFile(t, path))))
}

// checkSameFiles compares files under a root with an archive's, given as in packagedFiles.
func (r release) checkSameFiles(t *testing.T, a architecture, root string, files map[string]string) {
	for path, inArchive := range files {
		testkit.Equal(t, path, fileDigest(t, root+path), fileDigest(t, filepath.Join(r.prefix(a), inArchive)))
	}
}

// checkDeb installs the package into an empty root, whose database says that it has this machine's libc.
func (r release) checkDeb(t *testing.T) {
	const compile = `c++ -std=c++17 main.cpp -o main $(pkg-config --cflags --libs gpulog)`

	root := t.TempDir()
	database := root + "/var/lib/dpkg"
	testkit.Check(t, os.MkdirAll(database, 0o755))
	testkit.Check(t, os.WriteFile(database+"/status", []byte(runTool(t, "dpkg-query", "--status", "libc6:amd64")), 0o644))
	dpkg := func(args ...string) {
		runTool(t, "dpkg", append([]string{"--root", root, "--log", root + "/dpkg.log"}, args...)...)
	}

	dpkg("--install", r.file(amd64, ".deb"))
	r.checkSameFiles(t, amd64, root, packagedFiles)

	build := testkit.Command([]string{"PKG_CONFIG_LIBDIR=" + root + "/usr/share/pkgconfig"}, "sh", "-ec", compile)
	build.Dir = programFolder(t)
	testkit.Output(t, build)
	checkMainJob(t, root+"/usr/bin/gpu-exporter", "env", "LD_LIBRARY_PATH="+root+"/usr/lib", build.Dir+"/main")

	dpkg("--purge", "gpu-exporter")
	if _, err := os.Stat(root + "/usr"); err == nil {
		t.Error("purging the package left files behind")
	}
}

func (r release) checkDebHeader(t *testing.T, a architecture) {
	header := runTool(t, "dpkg-deb", "--show", "--showformat=${Version} ${Architecture} ${Depends}", r.file(a, ".deb"))
	testkit.Equal(t, "the deb's header", header, releaseVersion+" "+a.name+" libc6 (>= 2.28)")
}

func (r release) checkRPM(t *testing.T, a architecture) {
	database := t.TempDir()
	rpm := func(args ...string) string {
		args = append(args, "--dbpath", database, r.file(a, ".rpm"))
		return runTool(t, "rpm", args...)
	}

	testkit.Contains(t, rpm("--checksig"), "digests OK")
	testkit.Contains(t, rpm("-qp", "--queryformat=%{NEVRA}"), releaseName+"-1."+a.machine)
	testkit.Contains(t, rpm("-qp", "--requires"), "glibc >= 2.28")

	files := rpm("-qp", "--queryformat=[%{FILEUSERNAME} %{FILEDIGESTS} %{FILENAMES} %{FILEMODES:perms}\n]")
	testkit.Contains(t, files, "/usr/bin/gpu-exporter -rwxr-xr-x\n")
	for path, inArchive := range packagedFiles {
		testkit.Contains(t, files, "root "+fileDigest(t, filepath.Join(r.prefix(a), inArchive))+" "+path+" ")
	}
}

func (a architecture) wheelName() string {
	return "gpulog-" + releaseVersion + "-py3-none-manylinux_2_28_" + a.machine + ".whl"
}

func (r release) checkWheel(t *testing.T) {
	packages := t.TempDir()
	runTool(t, "python3", "-m", "pip", "--isolated", "install", "--no-index", "--disable-pip-version-check",
		"--find-links", r.folder, "--target", packages, "gpulog=="+releaseVersion)

	said := runTool(t, r.exporter(amd64), "run", "--no-device", "--web.listen-address=127.0.0.1:0", "--",
		"env", "-u", "GPULOG_LIBRARY", "PYTHONPATH="+packages, "python3", "-c", pythonProgram)
	testkit.Contains(t, said, packages+"/gpulog/libgpulog.so", "'gpulog.h'", "step", "dropped: none")
}

func (r release) checkWheelsLibrary(t *testing.T, a architecture) {
	wheel := testkit.Must(zip.OpenReader(filepath.Join(r.folder, a.wheelName())))(t)
	library := testkit.Must(fs.ReadFile(wheel, "gpulog/libgpulog.so"))(t)
	testkit.Check(t, wheel.Close())
	if string(library) != testkit.ReadFile(t, r.library(a)) {
		t.Error("the wheel's library is not the archive's")
	}
}
