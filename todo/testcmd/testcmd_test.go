package testcmd

import (
	"testing"
	"testing/fstest"
)

func TestUsual(t *testing.T) {
	type files = map[string]string
	const script, unittest = `{"scripts": {"test": "vitest run"}}`, "import unittest\n"
	for _, c := range []struct {
		files files
		want  string
	}{
		{files{"README.md": ""}, ""},
		{files{"Makefile": "all:\r\n\tcc\r\ntest: all\r\n", "go.mod": ""}, "make test"},
		{files{"Makefile": "test := 1\n.PHONY: test\n", "go.mod": ""}, "go test ./..."},
		{files{"justfile": "test *args:\n  cargo test\n"}, "just test"},
		{files{"justfile": "test name:\n  cargo test\n", "Cargo.toml": ""}, "cargo test"},
		{files{"Cargo.toml": "[workspace]\n"}, "cargo test --workspace"},
		{files{"package.json": "\uFEFF" + script}, "npm test"},
		{files{"package.json": script, "pnpm-lock.yaml": ""}, "pnpm test"},
		{files{"package.json": script, "yarn.lock": ""}, "yarn test"},
		{files{"package.json": script, "bun.lock": ""}, "bun run test"},
		{files{"package.json": `{"scripts": {"test": "echo \"Error: no test specified\" && exit 1"}}`}, ""},
		{files{"mix.exs": "", "package.json": "{}"}, "mix test"},
		{files{"build.zig": ""}, "zig build test"},
		{files{"pom.xml": ""}, "mvn test"},
		{files{"pom.xml": "", "mvnw": ""}, "./mvnw test"},
		{files{"build.gradle.kts": "", "gradlew": ""}, "./gradlew test"},
		{files{"CMakeLists.txt": "enable_testing()"}, "cmake -S . -B build && cmake --build build && ctest --test-dir build --output-on-failure"},
		{files{"CMakeLists.txt": "", "Makefile": "test:", "out/CMakeCache.txt": "", "out/CTestTestfile.cmake": ""}, "cmake --build out && ctest --test-dir out --output-on-failure"},
		{files{"CMakeLists.txt": "", "a;b/CMakeCache.txt": "", "a;b/CTestTestfile.cmake": ""}, ""},
		{files{"pyproject.toml": "[tool.pytest]", "uv.lock": ""}, "uv run python -m pytest"},
		{files{"conftest.py": "", "poetry.lock": ""}, "poetry run python -m pytest"},
		{files{"tests/test_a.py": "def test_a(): pass", ".venv/bin/python": ""}, ".venv/bin/python -m pytest"},
		{files{"test_a.py": unittest}, "python3 -B -m unittest"},
		{files{"tests/test_a.py": unittest}, "python3 -B -m unittest discover -s tests"},
		{files{"tests/test_a.py": unittest, "tests/__init__.py": ""}, "python3 -B -m unittest"},
		{files{"test_a.py": unittest, "test_b.py": "def test_b(): pass"}, "python3 -B -m pytest"},
		{files{"testing_ground.py": "print(1)"}, ""},
	} {
		fsys := fstest.MapFS{}
		for name, text := range c.files {
			fsys[name] = &fstest.MapFile{Data: []byte(text)}
		}
		if got := Usual(fsys); got != c.want {
			t.Errorf("%q: got %q, want %q", c.files, got, c.want)
		} else if In(got) != got && c.files["CMakeLists.txt"] == "" {
			t.Errorf("%q is not known as a command that runs tests", got)
		}
	}
}

func TestIn(t *testing.T) {
	for command, want := range map[string]string{
		"python3 -B -m unittest -q -v 2>&1 | tail -20":          "python3 -B -m unittest -q -v",
		"cd 后端 && CI=1 npm test -- -t '加 法' | grep -v x | head": "cd 后端 && CI=1 npm test -- -t '加 法'",
		"source .venv/bin/activate; pytest -x; echo $?":         "source .venv/bin/activate && pytest -x",
		"export A=1\ntime go test ./... || true":                "export A=1 && go test ./...",
		"timeout 60 uv run --with x pytest >/dev/null":          "timeout 60 uv run --with x pytest",
		"cmake --build build -j && ctest --test-dir build":      "cmake --build build -j && ctest --test-dir build",
		"./gradlew :app:test && cd ..":                          "./gradlew :app:test",
		"go vet ./... && go test ./a && cargo test":             "go vet ./... && go test ./a && cargo test",
		"": "", "ls": "", "cd x": "", "echo pytest": "", "test -e x": "", "pytest '": "",
		"rm -r build && pytest": "", "pytest && git commit -am x": "", "pytest || rm x": "", "pytest > out": "", "pytest | tee out": "",
		"pytest $(rm x)": "", "pytest &": "", "! pytest": "", "pytest --version": "", "npx jest -u": "", "go test . -update": "",
		"UPDATE_GOLDEN=1 go test .": "", "export INSTA_UPDATE=always; cargo test": "", "pytest --force-regen": "",
		"npm run test:watch": "", "make test install": "", "cat x | pytest": "",
	} {
		if got := In(command); got != want {
			t.Errorf("%q: got %q, want %q", command, got, want)
		}
	}
}

func TestFrom(t *testing.T) {
	for _, c := range []struct{ dir, command, want string }{
		{"/p", "cd /p && pytest | tail", "pytest"},
		{"/p", `cd "/p/" && cd /p/api && pytest`, "cd ./api && pytest"},
		{"/p/后 端", "pytest; echo $?", "cd './后 端' && pytest"},
		{"/p/a", "cd /p/b && pytest", "cd ./a && cd /p/b && pytest"},
		{"/p", "cd /p2 && pytest", "cd /p2 && pytest"},
		{"/p", "cd /p/$X && pytest", "cd /p/$X && pytest"},
		{"/p", "cd api && pytest", "cd api && pytest"},
		{"/p/a", "rm x", ""},
	} {
		if got := From("/p", c.dir, c.command); got != c.want {
			t.Errorf("%q in %s: got %q, want %q", c.command, c.dir, got, c.want)
		}
	}
}
