// Package testcmd knows the commands that run tests: which one a project usually runs, and which
// part of a shell command is one.
package testcmd

import (
	"encoding/json"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"
)

// Usual returns the command by which a project's developers run its tests, or "" if its files do not say.
// A build that they have configured comes first, then a target that they wrote, then the conventions of a language.
func Usual(fsys fs.FS) string {
	p := project{fsys}
	for _, find := range []func() string{p.cmakeBuild, p.target, p.golang, p.cargo, p.node, p.java, p.cmake, p.python, p.byManifest} {
		if command := find(); command != "" {
			return command
		}
	}
	return ""
}

type project struct{ fsys fs.FS }

// first returns the first of the names that is there, or "".
func (p project) first(names ...string) string {
	for _, name := range names {
		if _, err := fs.Stat(p.fsys, name); err == nil {
			return name
		}
	}
	return ""
}

func (p project) has(names ...string) bool { return p.first(names...) != "" }

// text is "" for a file that cannot be read, which says nothing about tests.
func (p project) text(name string) string {
	data, _ := fs.ReadFile(p.fsys, name)
	return strings.TrimPrefix(string(data), "\uFEFF")
}

func (p project) says(name, pattern string) bool {
	return regexp.MustCompile("(?m)" + pattern).MatchString(p.text(name))
}

func (p project) glob(patterns ...string) (names []string) {
	for _, pattern := range patterns {
		found, _ := fs.Glob(p.fsys, pattern) // the patterns are sound
		names = append(names, found...)
	}
	return names
}

func (p project) target() string {
	makefile := p.first("GNUmakefile", "makefile", "Makefile")
	// The test target that CMake generates does not build first.
	if p.says(makefile, `^([\w./-]+ +)*test( +[\w./-]+)* *:([^=]|$)`) && !p.says(makefile, `^# CMAKE generated`) {
		return "make test"
	}
	if p.says(p.first("justfile", "Justfile", ".justfile"), `^@?test( +(\*\w+|[+$]?\w+=\S+))* *:([^=]|$)`) {
		return "just test"
	}
	return ""
}

func (p project) golang() string {
	if p.has("go.mod") {
		return "go test ./..."
	} else if p.has("go.work") {
		return "go test work"
	}
	return ""
}

func (p project) cargo() string {
	if p.says("Cargo.toml", `^\[workspace\]`) {
		return "cargo test --workspace"
	} else if p.has("Cargo.toml") {
		return "cargo test"
	}
	return ""
}

func (p project) node() string {
	var manifest struct {
		Scripts        struct{ Test string }
		PackageManager string
	}
	_ = json.Unmarshal([]byte(p.text("package.json")), &manifest) // what npm cannot read has no script
	// npm init writes a script that only fails.
	if manifest.Scripts.Test == "" || strings.Contains(manifest.Scripts.Test, "no test specified") {
		return ""
	}
	switch manager, _, _ := strings.Cut(manifest.PackageManager, "@"); {
	case manager == "pnpm", p.has("pnpm-lock.yaml", "pnpm-workspace.yaml"):
		return "pnpm test"
	case manager == "yarn", p.has("yarn.lock"):
		return "yarn test"
	case manager == "bun", p.has("bun.lock", "bun.lockb"):
		return "bun run test" // "bun test" is bun's own runner
	}
	return "npm test"
}

func (p project) java() string {
	switch {
	case p.has("pom.xml") && p.has("mvnw"):
		return "./mvnw test"
	case p.has("pom.xml"):
		return "mvn test"
	case !p.has("build.gradle", "build.gradle.kts", "settings.gradle", "settings.gradle.kts"):
		return ""
	case p.has("gradlew"):
		return "./gradlew test"
	}
	return "gradle test"
}

const ctest = "cmake --build DIR && ctest --test-dir DIR --output-on-failure"

func (p project) cmakeBuild() string {
	if !p.has("CMakeLists.txt") {
		return ""
	}
	plain := regexp.MustCompile(`^\w[\w./-]*$`) // a name that is safe in a command
	for _, tests := range p.glob("build/CTestTestfile.cmake", "*/CTestTestfile.cmake", "build/*/CTestTestfile.cmake", "out/build/*/CTestTestfile.cmake") {
		if dir := path.Dir(tests); plain.MatchString(dir) && p.has(dir+"/CMakeCache.txt") {
			return strings.ReplaceAll(ctest, "DIR", dir)
		}
	}
	return ""
}

func (p project) cmake() string {
	if p.says("CMakeLists.txt", `(?i)^\s*(enable_testing\s*\(|include\s*\(\s*CTest)`) {
		return strings.ReplaceAll("cmake -S . -B DIR && "+ctest, "DIR", "build")
	}
	return ""
}

// byManifest is for the languages in which one file says it all.
func (p project) byManifest() string {
	commands := map[string]string{"mix.exs": "mix test", "Package.swift": "swift test", "build.zig": "zig build test", "deno.json": "deno test"}
	return commands[p.first("mix.exs", "Package.swift", "build.zig", "deno.json")]
}

func (p project) python() string {
	runner := p.pythonRunner()
	switch {
	case runner == "":
		return ""
	case p.has("uv.lock"):
		return "uv run python -m " + runner
	case p.has("poetry.lock"):
		return "poetry run python -m " + runner
	case p.has("pdm.lock"):
		return "pdm run python -m " + runner
	}
	if python := p.first(".venv/bin/python", "venv/bin/python"); python != "" {
		return python + " -m " + runner
	}
	return "python3 -B -m " + runner // a project this bare may not ignore __pycache__
}

// pythonRunner returns the module that runs the tests, with its arguments.
func (p project) pythonRunner() string {
	settings := p.glob("pyproject.toml", "setup.cfg", "setup.py", "tox.ini", "requirements*.txt")
	if p.has("pytest.ini", "pytest.toml", "conftest.py", "tests/conftest.py", "test/conftest.py") ||
		slices.ContainsFunc(settings, func(name string) bool { return p.says(name, `\bpytest\b`) }) {
		return "pytest"
	}
	tests := p.glob("test*.py", "*_test.py", "tests/test*.py", "tests/*_test.py", "test/test*.py", "tests/*/test_*.py")
	if len(tests) == 0 {
		return ""
	}
	dir := path.Dir(tests[0])
	// unittest passes over what it cannot run, so it is right only if it finds them all.
	needsPytest := func(name string) bool {
		return path.Dir(name) != dir || !strings.HasPrefix(path.Base(name), "test") || p.says(name, `^(import pytest|from pytest|(async )?def test)`)
	}
	switch {
	case slices.ContainsFunc(tests, needsPytest):
		return "pytest"
	case !slices.ContainsFunc(tests, func(name string) bool { return p.says(name, `^\s*(import|from) .*\bunittest\b`) }):
		return ""
	case dir == "." || p.has(dir+"/__init__.py"):
		return "unittest"
	}
	return "unittest discover -s " + dir
}
