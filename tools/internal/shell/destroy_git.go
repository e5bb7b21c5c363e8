package shell

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// GitLoss is what a git command throws away that is no file of the working tree, or may have no snapshot.
type GitLoss struct {
	// Dir is where git runs.
	Dir string
	// What is lost for certain, in words.
	What string
	// Staged says that what is staged is lost, if anything is.
	Staged bool
	// Unstages says that staged versions are dropped from the index: those of Paths or, with none, all.
	Unstages bool
	Paths    []string
	// Resets is a branch that is moved, if there is one of that name.
	Resets string
	// Clean has the arguments of a git clean that would only list what this one removes.
	Clean []string
}

// git returns where a git command runs, its subcommand, and the arguments of that. Any other command has none.
func (c Command) git() (dir, subcommand string, args []string) {
	dir, args = c.Dir, c.Words[1:]
	for len(args) > 1 && strings.HasPrefix(args[0], "-") {
		if args[0] == "-C" {
			dir = join(dir, args[1])
		}
		if among(" -C -c --git-dir --work-tree ", args[0]) {
			args = args[1:]
		}
		args = args[1:]
	}
	if filepath.Base(c.Words[0]) != "git" || len(args) == 0 {
		return dir, "", nil
	}
	return dir, args[0], args[1:]
}

// MovesHead reports whether c is a git command that brings the working tree to another commit.
func (c Command) MovesHead() bool {
	_, subcommand, args := c.git()
	return among(" checkout switch pull merge rebase cherry-pick bisect stash ", subcommand) && !slices.Contains(args, "--")
}

// Revisions returns the words of a command that [Command.MovesHead] that may name a commit, and where it runs.
func (c Command) Revisions() (dir string, revisions []string) {
	dir, _, args := c.git()
	return dir, operandsOf(args)
}

// GitLoss returns what c throws away, if it is a git command.
func (c Command) GitLoss() GitLoss {
	dir, subcommand, args := c.git()
	loss := GitLoss{Dir: dir}
	loss.What = gitLoses(subcommand, args)
	loss.Staged = subcommand == "reset" && hasOption(args, "", "hard", "merge") ||
		among(" checkout switch ", subcommand) && hasOption(args, "f", "force", "discard-changes")
	operands := operandsOf(args)
	if loss.Unstages = unstages(subcommand, args); loss.Unstages {
		loss.Paths = slices.DeleteFunc(slices.Clone(operands), func(operand string) bool { // such as a revision
			_, err := os.Lstat(join(dir, operand))
			return err != nil
		})
	}
	if len(operands) > 0 && (subcommand == "checkout" && hasOption(args, "B") || subcommand == "switch" && hasOption(args, "C", "force-create")) {
		loss.Resets = operands[0]
	}
	if subcommand == "clean" && !hasOption(args, "n", "dry-run") {
		loss.Clean = slices.Concat([]string{"clean", "--dry-run"}, args)
		for i, arg := range loss.Clean[2:] { // a quiet one would list nothing
			if hasOption([]string{arg}, "qi", "quiet", "interactive") {
				loss.Clean[i+2] = "-n" + strings.Map(onlyOf("dfxX"), strings.SplitN(arg, "--", 2)[0])
			}
		}
	}
	return loss
}

func unstages(subcommand string, args []string) bool {
	switch subcommand {
	case "reset":
		return !hasOption(args, "", "soft")
	case "restore":
		return hasOption(args, "S", "staged")
	case "checkout": // paths from a commit, and not from the index
		return len(operandsOf(args)) > 1 && args[0] != "--" && !hasOption(args, "bB")
	case "rm":
		return hasOption(args, "f", "force")
	}
	return subcommand == "read-tree"
}

func onlyOf(letters string) func(rune) rune {
	return func(r rune) rune {
		if strings.ContainsRune(letters, r) {
			return r
		}
		return -1
	}
}

func gitLoses(subcommand string, args []string) string {
	operands := operandsOf(args)
	verb := func(verbs string) bool { return len(operands) > 0 && among(verbs, operands[0]) }
	forced := hasOption(args, "f", "force")
	switch {
	case hasOption(args, "", "dry-run"):
	case subcommand == "push" && (forced || hasOption(args, "d", "force-with-lease", "delete", "mirror", "prune") ||
		slices.ContainsFunc(operands, func(ref string) bool { return strings.HasPrefix(ref, "+") || strings.HasPrefix(ref, ":") })):
		return "commits on the remote"
	case subcommand == "branch" && (forced || hasOption(args, "DMC")):
		return "a branch's commits"
	case subcommand == "reset" && hasOption(args, "", "hard") && len(operands) > 0 && !verb(" HEAD @ "):
		return "a branch's commits"
	case among(" fetch pull ", subcommand) && slices.ContainsFunc(operands[min(1, len(operands)):], func(refspec string) bool {
		_, local, _ := strings.Cut(refspec, ":")
		return local != "" && !strings.HasPrefix(local, "refs/remotes/") && (forced || refspec[0] == '+')
	}):
		return "a branch's commits"
	case subcommand == "stash" && verb(" drop clear "):
		return "stashed work"
	case subcommand == "tag" && (forced || hasOption(args, "d", "delete")):
		return "a tag"
	case subcommand == "worktree" && verb(" remove ") && forced, subcommand == "submodule" && verb(" deinit ") && forced:
		return "another working tree's changes"
	case among(" update-ref filter-branch filter-repo prune ", subcommand), subcommand == "reflog" && verb(" expire delete drop "),
		subcommand == "gc" && hasOption(args, "", "prune"):
		return "git's history"
	}
	return ""
}
