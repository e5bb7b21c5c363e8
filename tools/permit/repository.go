package permit

import (
	"context"
	"errors"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/cairn/cairn/agent/notice"
	"github.com/cairn/cairn/tools/git"
)

const (
	gitTimeout   = 5 * time.Second
	maxSubmodule = 8 // levels deep
)

// checkRepository returns nil if reading the repository at dir with git runs no program that the
// repository chose. The user's own config, outside it, is trusted.
func checkRepository(ctx context.Context, dir string, depth int) error {
	ctx, cancel := context.WithTimeout(ctx, gitTimeout)
	defer cancel()
	ask := func(args ...string) (string, error) { return git.AsUser(dir).Output(ctx, args...) }
	// Listing the config runs nothing, and follows its includes.
	config, err := ask("config", "--list", "--show-scope", "--name-only", "-z")
	if err != nil || depth > maxSubmodule {
		return errors.New("the repository's git config could not be checked")
	}
	for entry := range slices.Chunk(strings.Split(config, "\x00"), 2) {
		if len(entry) == 2 && (entry[0] == "local" || entry[0] == "worktree") && !inertSetting(entry[1]) {
			return notice.New("the repository's git config sets %s, which may run a program", entry[1])
		}
	}
	found, err := ask("rev-parse", "--show-cdup", "--git-path", "hooks/post-index-change")
	up, hook, inTree := strings.Cut(strings.TrimSuffix(found, "\n"), "\n")
	if err != nil {
		return ctx.Err() // there is no repository, as git will say
	}
	// A folder can pose as a repository whose working tree is elsewhere.
	if _, err := os.Lstat(dir + "/" + up + ".git"); err != nil || !inTree {
		return errors.New("it is not in a repository's working tree")
	}
	if !strings.HasPrefix(hook, "/") {
		hook = dir + "/" + hook
	}
	if _, err := os.Stat(hook); err == nil {
		return errors.New("the repository has a post-index-change hook, which git may run")
	}
	// Git looks into submodules, and there obeys their config.
	dir += "/" + up
	index, err := ask("ls-files", "--stage", "-z")
	if err != nil {
		return errors.New("the repository's submodules could not be checked")
	}
	for entry := range strings.SplitSeq(index, "\x00") {
		if _, name, _ := strings.Cut(entry, "\t"); strings.HasPrefix(entry, "160000 ") {
			if _, err := os.Lstat(dir + name + "/.git"); err != nil {
				continue
			}
			if err := checkRepository(ctx, dir+name, depth+1); err != nil {
				return err
			}
		}
	}
	return nil
}

// inertSetting reports whether a key of git's config is known to start nothing when git only reads.
// An alias cannot replace a subcommand, and nothing read-only reaches a remote unless one is a promisor.
func inertSetting(key string) bool {
	section, name := key[:max(strings.IndexByte(key, '.'), 0)], key[strings.LastIndexByte(key, '.')+1:]
	in := func(list, word string) bool { return slices.Contains(strings.Fields(list), word) }
	switch section {
	case "core":
		return in("repositoryformatversion filemode bare logallrefupdates ignorecase precomposeunicode symlinks autocrlf eol safecrlf "+
			"quotepath hookspath editor sshcommand sparsecheckout sparsecheckoutcone untrackedcache longpaths whitespace commentchar "+
			"excludesfile worktree abbrev sharedrepository", name)
	case "remote":
		return !in("promisor partialclonefilter", name)
	case "extensions":
		return name != "partialclone"
	case "diff":
		return in("algorithm renames colormoved mnemonicprefix noprefix context xfuncname", name)
	case "gpg":
		return name == "format"
	}
	return in("user author committer branch submodule alias color advice init pull push fetch merge rebase rerere commit tag gc pack index "+
		"maintenance include includeif url http credential lfs gui status gitflow github vscode", section)
}
