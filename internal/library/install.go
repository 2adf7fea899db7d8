package library

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	gpuexporter "github.com/gpuexporter/gpu-exporter"
)

// Both find the prefix from where they lie, so that it can be moved.
const (
	cmakeConfig = `get_filename_component(_gpulog "${CMAKE_CURRENT_LIST_DIR}/../../.." ABSOLUTE)
if(NOT TARGET gpulog::gpulog)
  add_library(gpulog::gpulog SHARED IMPORTED)
  set_target_properties(gpulog::gpulog PROPERTIES
    IMPORTED_LOCATION "${_gpulog}/lib/libgpulog.so"
    IMPORTED_SONAME libgpulog.so
    INTERFACE_INCLUDE_DIRECTORIES "${_gpulog}/include"
    INTERFACE_COMPILE_FEATURES
      "$<$<BOOL:${CMAKE_CXX_COMPILER}>:cxx_std_17>;$<$<BOOL:${CMAKE_CUDA_COMPILER}>:cuda_std_17>")
endif()
`
	pkgConfig = `prefix=${pcfiledir}/../..
libdir=${prefix}/lib

Name: gpulog
Description: Logging from CUDA kernels, and meters for time and energy
Cflags: -I${prefix}/include
Libs: -L${libdir} -lgpulog
Version: `
)

// Install puts the library, its headers, and files for CMake and pkg-config under prefix.
func Install(prefix, version string) error {
	files, err := headers()
	if err != nil {
		return err
	}
	path, err := Path()
	if err != nil {
		return err
	}
	files["lib/"+Name], err = os.ReadFile(path)
	if err != nil {
		return err
	}
	files["lib/cmake/gpulog/gpulogConfig.cmake"] = []byte(cmakeConfig)
	files["lib/pkgconfig/gpulog.pc"] = []byte(pkgConfig + version + "\n")

	for name, content := range files {
		if err := place(filepath.Join(prefix, name), content); err != nil {
			return err
		}
	}
	return nil
}

// headers returns the contents of the public headers, by their paths under a prefix.
func headers() (map[string][]byte, error) {
	files := map[string][]byte{}
	source := gpuexporter.LibrarySource
	err := fs.WalkDir(source, "gpulog/include", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		files[strings.TrimPrefix(path, "gpulog/")], err = source.ReadFile(path)
		return err
	})
	return files, err
}
