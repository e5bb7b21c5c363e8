package shell

import (
	"errors"
	"path/filepath"
	"slices"
	"strings"

	"github.com/cairn/cairn/agent/notice"
	"github.com/cairn/cairn/tools/internal/files"
)

// Reach is how much of a path a command gets to see.
type Reach int

const (
	// Names is the names and sizes of what is there.
	Names Reach = iota
	// Content is a file's content.
	Content
	// History is whatever git has recorded of a folder's files.
	History
	// Visible is the content of a folder's files that are neither hidden nor ignored.
	Visible
	// Unignored is that, and the hidden files too.
	Unignored
	// Everything is the content of every file in a folder, at any depth.
	Everything
)

// Read is a resolved path that a command looks at.
type Read struct {
	Path  string
	Reach Reach
	// Only, if set, holds globs of which a file's name must match one.
	Only []string
	// Follows says that links within a folder are followed.
	Follows bool
}

// Effects is all that a read-only command does.
type Effects struct {
	Reads []Read
	// Git is the folder that git runs in, whose config may make it do more.
	Git string
}

// ErrUnlisted is all that can be said of most commands.
var ErrUnlisted = errors.New("it is not known to be read-only")

// ReadOnly returns what c reads, or else why it might do more than read.
func (c Command) ReadOnly() (Effects, error) {
	switch {
	case len(c.Assigns) > 0:
		return Effects{}, notice.New("it sets %s", strings.Split(c.Assigns[0], "=")[0])
	case slices.Contains(c.Words, Unknown):
		return Effects{}, errors.New("a word of it cannot be known beforehand")
	}
	r := &reader{dir: c.Dir}
	err := r.judge(c.Words[0], c.Words[1:])
	return r.Effects, errors.Join(err, r.err)
}

// reader collects the effects of one command.
type reader struct {
	Effects
	dir     string
	only    []string
	follows bool
	err     error
}

func (r *reader) read(reach Reach, paths ...string) {
	for _, path := range paths {
		if path == "/dev/null" {
			continue
		}
		resolved, err := files.Resolve(join(r.dir, path))
		r.Reads = append(r.Reads, Read{resolved, reach, r.only, r.follows})
		if err != nil {
			r.err = err
		}
	}
}

func (r *reader) judge(program string, words []string) error {
	switch line := strings.Join(words, " "); {
	case among(" echo true false : ", program):
		return nil
	case line == "--version" && among(" bash cc clang cmake gcc git grep jq make node npm python python3 rg ruby uv ", program),
		program == "go" && goQuery.MatchString(line),
		program == "node" && line == "-v",
		program == "set" && shellOptions.MatchString(line),
		program == "printf" && len(words) > 0 && plainFormat.MatchString(words[0]),
		program == "command" && len(words) > 1 && words[0] == "-v":
		return nil
	case program == "test", program == "[":
		return r.test(words)
	case program == "find":
		return r.find(words)
	case program == "git":
		return r.git(words)
	}
	known, listed := harmlessOptions(program)
	if !listed {
		return ErrUnlisted
	}
	args, err := parseOptions(known, words)
	if err != nil {
		return err
	}
	if !spelledPlainly(program, words) {
		return errors.New("it reads options in a way of its own, and these might make it write")
	}
	r.read(Content, args.late...)
	return r.operands(program, args)
}

var (
	goQuery      = lazy(`^(version|env( (GOPATH|GOROOT|GOOS|GOARCH|GOMOD|GOVERSION|GOCACHE|GOMODCACHE|CGO_ENABLED))+)$`)
	shellOptions = lazy(`^(-[eux]+|-[eux]*o pipefail)( -[eux]+| -[eux]*o pipefail)*$`)
	// printf -v and %n set variables.
	plainFormat = lazy(`^([^-%]|%[-\d.]*[sdf%])([^%]|%[-\d.]*[sdf%])*$`)
	// sed may print, delete, quit and substitute. Its other commands and flags write files and run programs.
	sedScript = lazy(`^(\s*(` + sedAddress + `(,(` + sedAddress + `|\+\d+))?!?)?([pdq=]|s/` + sedRegexp + `/(\\.|[^/\\\n])*/[gIp\d]*)\s*(;|$))+$`)
	// awk may print fields of some lines.
	awkScript  = lazy(`^(\s*(NR|NF|\$\d+|\d+|[<>=!]=|[<>]|&&|\|\|))*\s*(\{\s*print(\s*(NR|NF|\$NF|\$\d+|,|"[^"\\\n]*"))*\s*\})?\s*$`)
	xxdLine    = lazy(`^(-p\x00|-[cgls]\x00?(\d+|0x[\da-fA-F]+)\x00)*([^-\x00][^\x00]*\x00)?$`)
	treeBundle = lazy(`^-[^-]*[ILP].`)
	jqEscape   = lazy(`env|ENV|import|include|modulemeta`)
)

const (
	sedRegexp  = `(\\.|\[\^?[^\]\[/\\\n^][^\]\[/\\\n]*\]|[^/\\\[\n])*`
	sedAddress = `(\d+|\$|/` + sedRegexp + `/)`
)

// spelledPlainly holds the programs that do not use getopt to spellings that mean the same to both.
// To xxd, -ps is one option, and all after the input is the output, as it is to BSD's uniq.
// To tree, a letter after -I is another option, and not its value.
func spelledPlainly(program string, words []string) bool {
	line := strings.Join(words, "\x00") + "\x00"
	switch program {
	case "xxd":
		return len(words) == 0 || xxdLine.MatchString(line)
	case "uniq":
		return !slices.ContainsFunc(words[:max(len(words)-1, 0)], func(word string) bool { return word == "-" || !strings.HasPrefix(word, "-") })
	case "tree":
		return !slices.ContainsFunc(words, treeBundle.MatchString)
	}
	return true
}

// operands judges the operands of a program whose options are harmless.
func (r *reader) operands(program string, args arguments) error {
	operands := args.operands
	switch program {
	case "basename", "dirname", "id", "nproc", "pwd", "seq", "sleep", "tr", "type", "uname", "which", "whoami":
	case "date":
		if slices.ContainsFunc(operands, func(s string) bool { return !strings.HasPrefix(s, "+") }) {
			return errors.New("it would set the clock")
		}
	case "cd":
		if len(operands) != 1 {
			return ErrUnlisted
		}
		r.read(Names, filepath.Clean(join(r.dir, operands[0])))
	case "df", "du", "ls", "readlink", "realpath", "stat", "tree":
		r.read(Names, orHere(operands)...)
		if args.has("--gitignore") { // tree takes an operand that is a file for its rules
			r.read(Content, operands...)
		}
	case "uniq", "xxd":
		if len(operands)+len(args.late) > 1 {
			return errors.New("it would write to its second operand")
		}
		r.read(Content, operands...)
	case "diff":
		r.follows = true
		r.read(Everything, operands...)
	case "awk", "jq", "sed":
		return r.scripted(program, args)
	case "egrep", "fgrep", "grep", "rg":
		r.search(program, args)
	default:
		r.read(Content, operands...)
	}
	return nil
}

func orHere(paths []string) []string {
	if len(paths) == 0 {
		return []string{"."}
	}
	return paths
}

func (r *reader) scripted(program string, args arguments) error {
	scripts, paths := args.values("-e"), args.operands
	if (program != "sed" || scripts == nil) && len(paths) > 0 {
		scripts, paths = paths[:1], paths[1:]
	}
	for _, script := range scripts {
		if program == "sed" && !sedScript.MatchString(script) || program == "awk" && !awkScript.MatchString(script) ||
			program == "jq" && jqEscape.MatchString(script) {
			return errors.New("its script is not known to be read-only")
		}
	}
	r.read(Content, paths...)
	return nil
}

func (r *reader) search(program string, args arguments) {
	paths, reach := args.operands, Content
	if !args.has("-e", "--regexp", "--files") && len(paths) > 0 {
		paths = paths[1:]
	}
	globs := args.values("--include", "-g", "--glob")
	switch {
	case args.has("--files"):
		reach = Names
	case program != "rg":
		if args.has("-r", "--recursive") {
			reach = Everything
		}
	case args.has("-u", "--hidden", "--no-ignore") || globs != nil: // a glob outranks ignore files
		reach = Everything
	case args.has("-t", "--type"): // a type outranks being hidden
		reach = Unignored
	default:
		reach = Visible
	}
	if reach != Content {
		paths = orHere(paths)
	}
	// With exclusions too, the order decides, and then any file may be read.
	if !args.has("--exclude") && !slices.ContainsFunc(globs, func(glob string) bool { return strings.ContainsAny(glob, `!/[\`) }) {
		r.only = globs
	}
	r.read(reach, paths...)
}

func (r *reader) test(words []string) error {
	for _, word := range words {
		if !strings.HasPrefix(word, "-") {
			r.read(Names, word)
		} else if !among(" -e -f -d -s -r -w -x -L -h -z -n -a -o -eq -ne -lt -le -gt -ge ", word) {
			return unknownOption(word)
		}
	}
	return nil
}

func (r *reader) find(words []string) error {
	start := slices.IndexFunc(words, func(w string) bool { return strings.HasPrefix(w, "-") || w == "(" || w == "!" })
	if start < 0 {
		start = len(words)
	}
	r.read(Names, orHere(words[:start])...)
	for i := start; i < len(words); i++ {
		switch word := words[i]; {
		case among(" ( ) ! -a -o -and -or -not -print -print0 -ls -prune -quit -empty -depth -xdev -executable -readable ", word):
		case word == "-newer" && i+1 < len(words):
			i++
			r.read(Names, words[i])
		case among(" -name -iname -path -ipath -wholename -regex -iregex -type -maxdepth -mindepth -size -mtime -mmin -perm -user -printf ", word):
			i++
		default:
			return unknownOption(word)
		}
	}
	return nil
}
