package shell

import (
	"context"
	"flag"
	"fmt"
	"io/fs"
	"maps"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/cairn/cairn/tools/internal/files"
	"github.com/cairn/cairn/tools/internal/tooltest"
)

var linesEach = flag.Int("lines", 40, "how many generated command lines to run for each read-only program")

// listedPrograms returns the options of every entry on the lists, which it finds among the strings of their source.
func listedPrograms() map[string]string {
	listed := map[string]string{"find": "", "test": "", "printf": ""}
	for _, match := range regexp.MustCompile(`"([a-z][a-z\d -]*)"`).FindAllStringSubmatch(tooltest.Get("programs.go")+tooltest.Get("git.go"), -1) {
		if options, found := harmlessOptions(match[1]); found {
			listed[match[1]] = options
		}
		if options, found := harmlessGitOptions(match[1]); found {
			listed["git "+match[1]] = options
		}
	}
	return listed
}

// generate returns arguments that are close to what the list allows, and often just beyond it.
func generate(random *rand.Rand, program, options string) (words []string) {
	pick := func(list string) string { all := strings.Fields(list); return all[random.IntN(len(all))] }
	short, long, _ := strings.Cut(options, " ")
	letters := strings.Join(strings.Split(strings.Map(func(r rune) rune {
		if strings.ContainsRune(":?#", r) {
			return -1
		}
		return r
	}, short+"o"), ""), " ")
	values := "a b a b new secret secret dir . 1 0 x - -- HEAD"
	if program != "sleep" {
		values += " " + map[string]string{"sed": "p 1d s/a/b/ s/a/b/wnew wnew rsecret", "awk": "{print} NR>1 {print>1} 1 x=1", "jq": ". input",
			"date": "+%s", "git config": "user.name user.name --get", "printf": "%s %s", "test": "-e -f -a",
			"find": "-name -type f -print -printf -fprint -newer -delete ( ) ! -o -prune -size"}[program]
	}
	for range random.IntN(6) {
		switch random.IntN(9) {
		case 0:
			words = append(words, "-"+pick(letters))
		case 1, 2:
			words = append(words, "-"+pick(letters)+pick(letters))
		case 3:
			words = append(words, "-"+pick(letters)+pick("a b c d e f i n o p r s t w 1 ols secret"))
		case 4:
			option := "--" + pick(long+" output=")
			words = append(words, pick(strings.TrimSuffix(option, "=")+" "+strings.TrimSuffix(option, "=")+"="+pick(values)))
		default:
			words = append(words, pick(values))
		}
	}
	if program == "sleep" { // any other number would only make the test slow
		words = slices.DeleteFunc(words, func(word string) bool { return word == "1" })
	}
	return words
}

// describe lists all under dir but git's index, which is a cache that reading may refresh.
func describe(dir string) string {
	var out strings.Builder
	_ = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if info, err := os.Lstat(path); err == nil && path != dir+"/.git/index" {
			fmt.Fprintln(&out, path, info.Mode())
			if !entry.IsDir() {
				fmt.Fprintln(&out, info.Size(), info.ModTime())
			}
		}
		return err
	})
	return out.String()
}

func TestTheRealProgramsDoNoMoreThanWasJudged(t *testing.T) {
	tooltest.Home(t)
	listed := listedPrograms()
	tooltest.Equal(t, len(listed) > 70, true)
	for _, program := range slices.Sorted(maps.Keys(listed)) {
		t.Run(program, func(t *testing.T) {
			name := strings.Fields(program)
			if _, err := exec.LookPath(name[0]); err != nil {
				t.Skip("it is built into the shell, or not installed")
			}
			dir := tooltest.Tree(t, map[string]string{"a": "a\n1\n", "b": "b\n", "dir/a": "x\n"})
			if name[0] == "git" {
				tooltest.Sh(t, dir, "git init -q --template=; git add .; git commit -qm x; git tag 1; echo 2 >> a; git stash -q; echo 3 >> a")
			}
			secret := dir + "/secret"
			tooltest.Put(t, secret, "hunter2\n")
			reads, err := unix.InotifyInit1(unix.IN_NONBLOCK | unix.IN_CLOEXEC)
			tooltest.Must(t, err)
			defer func() { tooltest.Must(t, unix.Close(reads)) }()
			_, err = unix.InotifyAddWatch(reads, secret, unix.IN_ACCESS)
			tooltest.Must(t, err)

			before, random, tried := describe(dir), rand.New(rand.NewPCG(1, 1)), map[string]bool{}
			for attempts := 0; len(tried) < *linesEach && attempts < *linesEach*200; attempts++ {
				words := slices.Concat(name, generate(random, program, listed[program]))
				effects, err := Command{Words: words, Dir: dir}.ReadOnly()
				if err != nil || tried[Quote(words...)] {
					continue
				}
				tried[Quote(words...)] = true
				ctx, cancel := context.WithTimeout(t.Context(), 5*time.Second)
				cmd := exec.CommandContext(ctx, words[0], words[1:]...)
				cmd.Dir = dir
				_ = cmd.Run() // most of these lines are mistakes
				cancel()
				if describe(dir) != before {
					t.Fatalf("%s changed something", Quote(words...))
				}
				events, _ := unix.Read(reads, make([]byte, 4096))
				if events > 0 && !slices.ContainsFunc(effects.Reads, func(r Read) bool {
					return r.Reach == Content && r.Path == secret || r.Reach > History && files.Under(r.Path, secret)
				}) {
					t.Fatalf("%s read a file that was not judged", Quote(words...))
				}
			}
			tooltest.Equal(t, len(tried) > 0, true)
		})
	}
}
