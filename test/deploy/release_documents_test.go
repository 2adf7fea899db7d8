//go:build cgo && linux

package deploy

import (
	"debug/buildinfo"
	"encoding/json"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/gpuexporter/gpu-exporter/internal/testkit"
)

var (
	// linkToFile captures a Markdown link's relative path.
	linkToFile = regexp.MustCompile(`\]\(([\w./-]+)[#)]`)
	// linkToSource captures the commit and the path of a link into the repository.
	linkToSource = regexp.MustCompile(`github\.com/gpuexporter/gpu-exporter/blob/(\w+)/([\w./-]+)`)
	// grantOfRights is in every licence's text.
	grantOfRights = regexp.MustCompile(`(?i)permission\s+(is|to)|redistribution\s+and\s+use|Apache\s+License`)
)

func (r release) checkChecksums(t *testing.T) {
	verify := tool(t, "sha256sum", "--check", "--strict", "checksums.txt")
	verify.Dir = r.folder
	verdicts := testkit.Output(t, verify)

	want := []string{releaseName + ".tgz", releaseName + "-images.tar"}
	for _, a := range architectures {
		want = append(want, a.stem()+".tar.gz", a.stem()+".deb", a.stem()+".rpm", a.stem()+".spdx.json", a.wheelName())
	}
	for _, name := range want {
		testkit.Contains(t, verdicts, name+": OK")
	}
	files := testkit.Must(os.ReadDir(r.folder))(t)
	testkit.Equal(t, "the number of files beside checksums.txt", len(files)-1, len(want))
}

// checkModules holds the SBOM and the notices to the list of modules that `go version -m` prints.
func (r release) checkModules(t *testing.T, a architecture) {
	type entry struct{ Name, VersionInfo string }
	var sbom struct{ Packages []entry }
	testkit.Check(t, json.Unmarshal([]byte(testkit.ReadFile(t, r.file(a, ".spdx.json"))), &sbom))

	notices := testkit.ReadFile(t, r.prefix(a)+"/share/THIRD_PARTY_NOTICES")
	sections := map[string]string{}
	for section := range strings.SplitSeq(notices, "\n======== ") {
		heading, text, _ := strings.Cut(section, " ========\n")
		sections[heading] = text
	}

	build := testkit.Must(buildinfo.ReadFile(r.exporter(a)))(t)
	if len(build.Deps) == 0 {
		t.Fatal("the binary lists no modules")
	}
	for _, module := range build.Deps {
		if !slices.Contains(sbom.Packages, entry{Name: module.Path, VersionInfo: module.Version}) {
			t.Errorf("the SBOM lacks %s %s", module.Path, module.Version)
		}
		if !grantOfRights.MatchString(sections[module.Path+" "+module.Version]) {
			t.Errorf("the notices lack the licence of %s %s", module.Path, module.Version)
		}
	}
	testkit.Contains(t, sections["Go "+build.GoVersion], "The Go Authors")
	testkit.Contains(t, sections["The page's JavaScript libraries"], "d3-flame-graph", "Apache License")
	testkit.Contains(t, sections["NVIDIA's nvml.h"], "NVIDIA MAKES NO REPRESENTATION", "U.S. Government End Users")
}

func (r release) checkLinks(t *testing.T) {
	var toFiles, toSource int
	checkExists := func(page, target string) {
		if _, err := os.Stat(target); err != nil {
			t.Errorf("%s has a dead link: %v", page, err)
		}
	}
	testkit.Check(t, filepath.WalkDir(r.prefix(amd64), func(page string, _ fs.DirEntry, err error) error {
		if err != nil || filepath.Ext(page) != ".md" {
			return err
		}
		text := testkit.ReadFile(t, page)
		for _, link := range linkToFile.FindAllStringSubmatch(text, -1) {
			checkExists(page, filepath.Join(filepath.Dir(page), link[1]))
			toFiles++
		}
		for _, link := range linkToSource.FindAllStringSubmatch(text, -1) {
			testkit.Equal(t, "the commit of "+link[0], link[1], r.commit)
			checkExists(page, testkit.Path(link[2]))
			toSource++
		}
		return nil
	}))
	if toFiles == 0 || toSource == 0 {
		t.Errorf("the manual has %d links to its own files and %d to the source, want some of each", toFiles, toSource)
	}
}

func (r release) checkChart(t *testing.T) {
	for _, path := range []string{filepath.Join(r.folder, releaseName+".tgz"), r.prefix(amd64) + "/helm/gpu-exporter"} {
		testkit.Contains(t, runTool(t, "helm", "show", "chart", path),
			"\nversion: "+releaseVersion+"\n", "\nappVersion: "+releaseVersion+"\n")
		testkit.Contains(t, runTool(t, "helm", "template", path), "/gpu-exporter:"+releaseVersion)
	}
}
