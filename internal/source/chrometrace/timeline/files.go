package timeline

import (
	_ "embed"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/gpuexporter/gpu-exporter/gpulog"
)

// The profiler cuts the folders of sys.path off the names of files, so most no longer say where they lay. Whose code
// such a file is can only be told by the name of its package.
var (
	//go:embed standard.txt
	standardText    string
	standardModules = strings.Fields(standardText)

	//go:embed installed.txt
	installedText     string
	installedPackages = strings.Fields(installedText)
)

var (
	inPackages        = regexp.MustCompile(`(?s)^(?:.*/)?(?:site|dist)-packages/(.*)`)
	inStandardLibrary = regexp.MustCompile(`(?s)^(?:.*/)?(?:lib(?:64)?/python3\.\d+t?|Python3\d*/Lib)/(.*)`)
	inCache           = regexp.MustCompile(`(?:^|/)(?:torchinductor_[^/]*|torch_compile_cache|\.cache|\.triton)/`)
	// outsideProject matches a path that may have a home folder, also when sys.path had the root.
	outsideProject = regexp.MustCompile(`^(?:/|~|\.\./|[A-Za-z]:|(?:home|Users|root)/)`)
)

// classifyFile returns a file's name from its package down, with no home folder, and whose code it seems to be.
func classifyFile(file string) (string, gpulog.Code) {
	file = strings.TrimPrefix(strings.ReplaceAll(file, `\`, "/"), "./")
	if match := inPackages.FindStringSubmatch(file); match != nil {
		return match[1], gpulog.InstalledCode
	}
	if match := inStandardLibrary.FindStringSubmatch(file); match != nil {
		return match[1], gpulog.StandardCode
	}

	first, _, _ := strings.Cut(file, "/")
	module := strings.TrimSuffix(first, ".py")
	switch {
	case strings.HasPrefix(file, "<frozen "):
		return file, gpulog.StandardCode
	case strings.HasPrefix(file, "<") || inCache.MatchString(file):
		return path.Base(file), gpulog.GeneratedCode
	case outsideProject.MatchString(file):
		return path.Base(file), gpulog.OwnCode
	case slices.Contains(standardModules, module):
		return file, gpulog.StandardCode
	case slices.Contains(installedPackages, first):
		return file, gpulog.InstalledCode
	default:
		return file, gpulog.OwnCode
	}
}
