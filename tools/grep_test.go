package tools

import (
	"fmt"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/cairn/cairn/tools/internal/tooltest"
)

func TestSearchesSkipWhatIsNotSourceUnlessNamed(t *testing.T) {
	tooltest.Home(t)
	p := newProject(t, tree{".gitignore": "out/*\n*.log\n", "a/b/说明.txt": "x hit\n", "z.go": "hit", "out/gen.txt": "hit", "a/x.log": "hit",
		".github/ci.yml": "hit", "node_modules/m/i.txt": "hit", ".env": "hit", ".aws/config": "hit", ".env.example": "hit", "bin": "hit\x00"})
	tooltest.Sh(t, p.root, "ln -s .env link; mkfifo pipe")
	tooltest.Equal(t, p.OK("grep", args{"pattern": "hit"}), ".env.example:1: hit\n.github/ci.yml:1: hit\na/b/说明.txt:1: x hit\nz.go:1: hit\n4 matches in 4 files.")
	tooltest.Equal(t, p.OK("grep", args{"pattern": "hit", "path": "a"}), "a/b/说明.txt:1: x hit\n1 match in 1 file.")
	p.OK("grep", args{"pattern": "hit", "include": "*.{go,rs}"}, "z.go:1", "1 match")
	for _, named := range []string{"out", ".github", "node_modules", ".env", ".aws", "a/x.log"} {
		p.OK("grep", args{"pattern": "hit", "path": named}, "1 match")
	}
	tooltest.Equal(t, p.OK("glob", args{"pattern": "**/*.txt"}), "a/b/说明.txt")
	tooltest.Equal(t, p.OK("glob", args{"pattern": "b/*", "path": "a"}), "a/b/说明.txt")
	tooltest.Equal(t, p.OK("glob", args{"pattern": ".github/*.yml"}), ".github/ci.yml")
	p.OK("glob", args{"pattern": "*.txt"}, "**/")
	p.OK("grep", args{"pattern": "hit", "include": "*.go,*.txt"}, "no file fits include")
	p.Fails("glob", args{"pattern": "[a"}, "not a valid glob")
	p.Fails("grep", args{"pattern": "a("}, "backslash")
	p.Fails("grep", args{"pattern": "a", "path": "bin"}, "binary")
}

func TestGlobListsBinariesOnlyWhenItNamesThem(t *testing.T) {
	p := newProject(t, tree{"a.txt": "text", "wide.txt": "\xff\xfea\x00", "img/logo.png": "\x89PNG\x00", "tool": "\x7fELF\x00"})
	for _, pattern := range []string{"**", "**/*"} {
		tooltest.Equal(t, p.OK("glob", args{"pattern": pattern}),
			"a.txt\nwide.txt\n[2 binary files are left out. A pattern that ends in an extension lists them]")
	}
	p.OK("glob", args{"pattern": "img/*.*"}, "[1 binary file is left out")
	for _, pattern := range []string{"**/*.png", "**/*.{jpg,png}", "**/logo.*", "img/logo.png"} {
		tooltest.Equal(t, p.OK("glob", args{"pattern": pattern}), "img/logo.png")
	}
	tooltest.Equal(t, p.OK("glob", args{"pattern": "**/tool"}), "tool")
	tooltest.Equal(t, p.OK("glob", args{"pattern": "*", "path": "tool"}), "tool")
}

func TestGrepShowsAWindowOnAHugeLine(t *testing.T) {
	side := strings.Repeat("汉", 400_000)
	out := newProject(t, tree{"min.js": "\n" + side + "needle" + side + "\n"}).OK("grep", args{"pattern": "needle"}, "min.js:2: …汉", "汉needle汉", "汉…")
	if len(out) > 1000 || strings.Contains(out, "\uFFFD") {
		t.Errorf("got %q", out)
	}
}

func TestGrepCountsPastWhatItShows(t *testing.T) {
	files := tree{"z": strings.Repeat("filler\n", 100_000) + "last"}
	for i := range 100 {
		files[fmt.Sprintf("%03d", i)] = "hit\nhit\nhit\n"
	}
	p := newProject(t, files)
	p.OK("grep", args{"pattern": "hit"}, "000:1: hit\n000:2", "066:2: hit\n300 matches in 100 files, of which 200")
	p.OK("grep", args{"pattern": "last"}, "z:100001: last")
}

func TestGrepAgreesWithANaiveSearch(t *testing.T) {
	p := newProject(t, nil)
	joined := func(most int, pieces ...string) *rapid.Generator[string] {
		return rapid.Map(rapid.SliceOfN(rapid.SampledFrom(pieces), 1, most), func(s []string) string { return strings.Join(s, "") })
	}
	rapid.Check(t, func(rt *rapid.T) {
		text := joined(80, "a", "b", "ab", "A", "k", "\u212a", "É", "é", "汉", " ", "\n", "\r\n").Draw(rt, "text")
		tooltest.Put(t, p.root+"/f", text)
		for range 10 {
			pattern := joined(5, "a", "b", "ab", "K", "é", "汉", ".", "a*", "(ab)+", "(b|Ak)", "(ab){0,2}", "|", "^", "$", `\b`, `\s`, "(?i)", "[^a]").Draw(rt, "pattern")
			var want strings.Builder
			re, number := regexp.MustCompile(pattern), 0
			for line := range strings.Lines(text) {
				if number++; re.MatchString(strings.TrimRight(line, "\r\n")) {
					fmt.Fprintf(&want, "f:%d: %s\n", number, strings.TrimRight(line, "\r\n"))
				}
			}
			result, err := p.kit.grep(t.Context(), grepArgs{Pattern: pattern, Path: "f"})
			if got := result.Output[:strings.LastIndex(result.Output, "\n")+1]; err != nil || got != want.String() {
				rt.Fatalf("got %q, %v; want %q", got, err, want.String())
			}
		}
	})
}

// BenchmarkGrep searches Go's own source, beside ripgrep if that is installed.
func BenchmarkGrep(b *testing.B) {
	p := open(b, Config{Root: strings.TrimSpace(tooltest.Sh(b, ".", "go env GOROOT")) + "/src"})
	for name, pattern := range map[string]string{"literal": "ErrUnexpectedEOF", "method": `func \(\w+ \*\w+\) Close`, "folded": "(?i)deadline exceeded", "either": "TODO|FIXME"} {
		b.Run(name+"/cairn", func(b *testing.B) {
			for b.Loop() {
				_, err := p.kit.grep(b.Context(), grepArgs{Pattern: pattern})
				tooltest.Must(b, err)
			}
		})
		b.Run(name+"/rg", func(b *testing.B) {
			if _, err := exec.LookPath("rg"); err != nil {
				b.Skip(err)
			}
			for b.Loop() {
				_, err := exec.Command("rg", "-n", pattern, p.root).Output()
				tooltest.Must(b, err)
			}
		})
	}
}
