package source

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

func parse(t *testing.T, name, text string) *File {
	t.Helper()
	f, err := Parse(name, text)
	if err != nil {
		t.Fatal(err)
	}
	return f
}

func TestCommentsAreNoCode(t *testing.T) {
	for _, c := range []struct {
		name, before, after string
		same                bool
	}{
		{"a.py", "import os\nx = 1\n", "\uFEFF# 注释\r\nimport os  # noqa\r\n\r\nx = 1\r\n", true},
		{"a.py", "def f():\n    return 1\n", "def f():\n    r'''Gives\n    one.'''\n    return 1\n", true},
		{"a.py", "x = [\n    'a'\n]\n", "x = [\n    'b'\n]\n", false},
		{"a.py", "x = f(\n    '''a'''\n)\n", "x = f(\n    '''b'''\n)\n", false},
		{"a.py", "x = '# a'\n", "x = '# b'\n", false},
		{"a.py", "if a:\n    b()\n    c()\n", "if a:\n    b()\nc()\n", false},
		{"a.py", "x = '\xd5\x5c'\n", "x = '\xd5\x5c' # \xd6\xd0\n", true},
		{"a.py", "x = '\xd6\xd0'\n", "x = '\xce\xc4'\n", false},
		{"a.go", "package a\n", "// Package a.\npackage a //nolint\n", true},
		{"a.go", "package a\n//go:embed a\nvar s string\n", "package a\n//go:embed b\nvar s string\n", false},
		{"a.go", "package a\nvar s = `\n// a\n`\n", "package a\nvar s = `\n\n// a\n`\n", false},
		{"a.rs", "fn f<'a>() {}\n", "/// Docs \"here\".\n#[allow(dead_code)]\nfn f<'a>() {} /* a /* b */ */\n", true},
		{"a.rs", "struct A;\n", "#[derive(Debug)]\nstruct A;\n", false},
		{"a.ts", "const r = /[/*]/;\nf<T>(1)\n", "const r = /[/*]/;\n// @ts-ignore\nf<T>(1)\n", true},
		{"A.java", "class A {}\n", "/** A. */\n@SuppressWarnings(\"all\")\nclass A {}\n", true},
		{"a.c", "#define N 1\n", "#define N 2\n", false},
		{"a.c", "#include <a.h>\nint a;\n", "#include <a.h>\n/* a */\nint a; // a\n", true},
		{"a.rb", "puts 1\n", "# one\nputs 1\n", true},
		{"run", "#!/bin/sh\nls\n", "#!/bin/sh\n# lists\nls\n", true},
		{"run", "#!/bin/sh\nls\n", "#!/bin/bash\nls\n", false},
	} {
		if before, after := parse(t, c.name, c.before).Code(), parse(t, c.name, c.after).Code(); (before == after) != c.same {
			t.Errorf("%s: the code is %q and %q", c.name, before, after)
		}
	}
}

// Each program in testdata prints what its functions return, and names those on its first line.
func TestHollowFunctionsBuildAndReturnNothing(t *testing.T) {
	for name, c := range map[string]struct{ run, want string }{
		"a.go":   {"go run a.go", "0 true <nil> 0"},
		"a.py":   {"python3 a.py", "None 0 None [] None None"},
		"a.js":   {"node a.js", "undefined undefined undefined undefined undefined undefined"},
		"a.ts":   {"node --experimental-strip-types --no-warnings a.ts", "0 undefined [] undefined false"},
		"a.rs":   {"rustc -D warnings a.rs && ./a", `0 "" None Ok((0, [])) 7`},
		"A.java": {"java A.java", "0 null false 0"},
		"a.c":    {"cc -std=c89 -pedantic -Wall -Wextra -Werror a.c && ./a.out", "0 1 0"},
		"a.cpp":  {"c++ -std=c++17 -Wall -Werror a.cpp && ./a.out", "0 0 0 7"},
	} {
		t.Run(name, func(t *testing.T) {
			text, err := os.ReadFile("testdata/" + name)
			if err != nil {
				t.Fatal(err)
			}
			f := parse(t, name, string(text))
			functions, _ := f.Functions()
			var names []string
			var hollow []Function
			for _, function := range functions {
				names = append(names, function.Name)
				if function.Name != "main" && !function.NoZero {
					hollow = append(hollow, function)
				}
			}
			if first, _, _ := strings.Cut(string(text), "\n"); !strings.Contains(first, "Finds: "+strings.Join(names, " ")+".") {
				t.Errorf("found %q", names)
			}
			program, _, _ := strings.Cut(c.run, " ")
			if _, err := exec.LookPath(program); err != nil || name == "a.ts" && exec.Command("node", "--experimental-strip-types", "-e", "").Run() != nil {
				t.Skip(program, "is not installed, or too old")
			}
			cmd := exec.Command("sh", "-c", c.run)
			cmd.Dir = t.TempDir()
			if err := os.WriteFile(filepath.Join(cmd.Dir, name), []byte(f.Hollow(hollow)), 0o600); err != nil {
				t.Fatal(err)
			}
			if out, err := cmd.CombinedOutput(); err != nil || strings.TrimSpace(string(out)) != c.want {
				t.Errorf("%v: printed %s, want %s, by:\n%s", err, out, c.want, f.Hollow(hollow))
			}
		})
	}
}

// Half-written files are what a model leaves between two edits.
func TestAFileMayEndAnywhere(t *testing.T) {
	names, _ := filepath.Glob("testdata/*")
	for _, name := range names {
		text, _ := os.ReadFile(name)
		whole := parse(t, name, string(text))
		for n := range whole.Tokens {
			f := &File{whole.Language, whole.Text[:whole.Tokens[n].End()], whole.Tokens[:n+1]}
			if functions, _ := f.Functions(); len(f.Hollow(functions)) < len(f.Text) {
				t.Errorf("%s loses text when it ends at %d", name, len(f.Text))
			}
		}
	}
}

func TestMutations(t *testing.T) {
	for _, c := range []struct{ name, line, want string }{
		{"a.py", "if a == 1 and b:", "if False and (a == 1 and b): | if a == 1 or b:"},
		{"a.py", "x = -a + f(*b, c=True)  # a < b", "x = -a - f(*b, c=True)  # a < b"},
		{"a.py", "x = 'a < b' + c", ""},
		{"a.go", "} else if n := f(); n < 1 {", "} else if n := f(); false && (n < 1) { | } else if n := f(); n <= 1 {"},
		{"a.go", "if err := f(); err != nil {", ""},
		{"a.go", "for i < n {", ""},
		{"a.rs", "if let Some(a) = f::<u8>() {", ""},
		{"a.c", "if (f(a)) return *p;", "if (0 && (f(a))) return *p;"},
		{"a.ts", "const a: Set<T> = b === c", "const a: Set<T> = b !== c"},
		{"A.java", "return true;", "return false;"},
	} {
		var got []string
		for _, m := range parse(t, c.name, c.line).Mutations(0, len(c.line)) {
			got = append(got, Apply(c.line, m.Edit))
		}
		if strings.Join(got, " | ") != c.want {
			t.Errorf("%s: got %q", c.line, got)
		}
	}
}
