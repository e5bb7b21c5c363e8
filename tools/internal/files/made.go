package files

import (
	"path/filepath"
	"slices"
	"strings"
)

// Caches and Dependencies are the names of what tools make again by themselves, with a space between them.
const (
	Caches       = "__pycache__ .pytest_cache .mypy_cache .ruff_cache .hypothesis .tox .nox .eslintcache .parcel-cache .turbo .DS_Store"
	Dependencies = "node_modules .venv"
)

var (
	cacheNames     = strings.Fields(Caches + " .coverage")
	installedNames = strings.Fields("vendor Pods bower_components deps .terraform .dart_tool .pixi .direnv .pnpm-store")
	objectEndings  = strings.Fields(".o .a .so .dylib .class .egg-info")
	buildNames     = strings.Fields("target build _build dist out obj bin coverage htmlcov .build .cache .gradle .next .nuxt .svelte-kit .vite zig-out .zig-cache")
)

// IsCache reports whether an ignored path is one whose changes are of no interest to anyone.
func IsCache(path string) bool {
	return IsCacheName(path) || exists(path+"/CACHEDIR.TAG") && !IsDependencies(filepath.Base(path))
}

// IsCacheName is [IsCache] by the name alone.
func IsCacheName(path string) bool {
	return slices.Contains(cacheNames, filepath.Base(path)) || slices.Contains([]string{".pyc", ".tsbuildinfo"}, filepath.Ext(path))
}

// IsDependencies reports whether a name is among [Dependencies].
func IsDependencies(name string) bool { return slices.Contains(strings.Fields(Dependencies), name) }

// IsBuildName reports whether an ignored folder has a name that builds give their output.
func IsBuildName(path string) bool { return slices.Contains(buildNames, filepath.Base(path)) }

// IsRemade reports whether an ignored path is a cache, dependencies or build output, which tools make again.
func IsRemade(path string) bool {
	name := filepath.Base(path)
	return IsCache(path) || IsDependencies(name) || IsBuildName(name) && name != "out" || // out as often holds results
		slices.Contains(installedNames, name) || slices.Contains(objectEndings, filepath.Ext(name)) ||
		exists(path+"/pyvenv.cfg") || exists(path+"/CMakeCache.txt") || exists(path+"/conda-meta")
}
