package shell

import (
	"errors"
	"os"
	"slices"
	"strings"

	"github.com/cairn/cairn/tools/internal/files"
)

const (
	gitDiffOptions = "bwpusRzM?C?U?S:G: cached staged stat numstat shortstat dirstat summary compact-summary name-only name-status raw " +
		"patch no-patch unified color no-color color-words word-diff check exit-code quiet diff-filter= find-renames no-renames " +
		"ignore-all-space ignore-space-change ignore-blank-lines minimal patience histogram function-context relative merge-base " +
		"no-ext-diff no-textconv no-prefix abbrev"
	gitLogOptions = "#n:ig" + gitDiffOptions + " oneline graph decorate no-decorate all branches tags remotes format pretty date= " +
		"author= committer= grep= since= until= after= before= max-count= skip= reverse follow merges no-merges first-parent " +
		"abbrev-commit left-right cherry-pick topo-order date-order count parents regexp-ignore-case"
	gitRefOptions = " list contains= no-contains= merged= no-merged= points-at= sort= format= color no-color"
)

// harmlessGitOptions is harmlessOptions for git's subcommands.
func harmlessGitOptions(subcommand string) (options string, listed bool) {
	switch subcommand {
	case "status":
		return "sbzu? short branch long porcelain untracked-files ignored show-stash", true
	case "diff":
		return gitDiffOptions, true
	case "log", "show", "rev-list", "reflog", "stash list", "stash show":
		return gitLogOptions, true
	case "shortlog":
		return "#sne summary numbered email all since= no-merges", true
	case "blame":
		return "ewslM?C?L: porcelain line-porcelain date=", true
	case "grep":
		return "A:B:cC:e:EFhiIlLnoPqvw cached count line-number ignore-case files-with-matches name-only", true
	case "ls-files":
		return "cdmostuz cached deleted modified others stage unmerged exclude-standard full-name error-unmatch", true
	case "ls-tree":
		return "dlrtz name-only long full-tree", true
	case "rev-parse":
		return "q abbrev-ref short verify quiet show-toplevel show-prefix git-dir is-inside-work-tree symbolic-full-name", true
	case "describe":
		return " tags always long all abbrev exact-match", true
	case "merge-base":
		return "a all is-ancestor", true
	case "check-ignore":
		return "vq verbose", true
	case "branch":
		return "arv all remotes verbose show-current" + gitRefOptions, true
	case "tag":
		return "ln?" + gitRefOptions, true
	case "remote", "remote get-url", "worktree list":
		return "v verbose", true
	case "config":
		return " get", true
	}
	return "", false
}

func (r *reader) git(words []string) (err error) {
	for len(words) > 1 && (words[0] == "--no-pager" || words[0] == "-C") {
		if words[0] == "-C" {
			r.dir, words = join(r.dir, words[1]), words[1:]
		}
		words = words[1:]
	}
	if len(words) == 0 || strings.Contains(words[0], " ") {
		return ErrUnlisted
	}
	subcommand, words := words[0], words[1:]
	if among(" stash remote worktree ", subcommand) && len(words) > 0 && !strings.HasPrefix(words[0], "-") {
		subcommand, words = subcommand+" "+words[0], words[1:]
	}
	known, listed := harmlessGitOptions(subcommand)
	if !listed {
		return ErrUnlisted
	}
	args, err := parseOptions(known, words)
	if err != nil {
		return err
	}
	// To git config, an option after the key is a value to set.
	if !gitOnlyLists(subcommand, args) || subcommand == "config" && words[len(words)-1] != args.operands[0] {
		return errors.New("with these operands it does more than list")
	}
	if r.Git, err = files.Resolve(r.dir); err != nil {
		return err
	}
	r.read(Names, ".")
	operands := args.operands
	switch {
	case subcommand == "grep":
		if !args.has("-e") && len(operands) > 0 {
			operands = operands[1:]
		}
		r.read(Unignored, ".")
	case subcommand == "diff" && len(operands) == 2 && r.exists(operands[0]) && r.exists(operands[1]):
		r.read(Everything, operands...) // outside a repository, git compares the two as diff would
	case args.has("--stat", "--name-only", "--name-status") && !args.has("-p", "-u", "--patch", "-U", "--unified"):
	case among(" diff show ", subcommand) || args.has("-p", "-u", "--patch", "-U", "--unified"):
		r.read(History, ".")
	}
	for _, operand := range operands {
		if subcommand == "check-ignore" || subcommand == "ls-files" {
			r.read(Names, operand)
		} else {
			r.read(Content, operand, operand[strings.LastIndexByte(operand, ':')+1:]) // as in HEAD:.env
		}
	}
	return nil
}

func (r *reader) exists(path string) bool {
	_, err := os.Lstat(join(r.dir, path))
	return err == nil
}

// gitOnlyLists tells the two uses apart of subcommands that, given operands, make or change things.
func gitOnlyLists(subcommand string, args arguments) bool {
	switch subcommand {
	case "branch", "tag":
		return len(args.operands) == 0 || args.has("--list", "-l")
	case "remote":
		return len(args.operands) == 0
	case "reflog":
		return len(args.operands) == 0 || slices.Contains([]string{"show", "HEAD"}, args.operands[0])
	case "config":
		return len(args.operands) == 1 && among(" user.name user.email core.autocrlf init.defaultBranch ", args.operands[0])
	}
	return true
}
