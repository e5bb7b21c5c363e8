package git

import (
	"errors"
	"os"
	"strings"
	"testing"

	"github.com/cairn/cairn/tools/internal/tooltest"
)

func TestMergeFile(t *testing.T) {
	const conflict = "(conflict)"
	for name, c := range map[string][4]string{
		"lines apart":                 {"a\nb\nc\n", "A\nb\nc\n", "a\nb\nC\n", "A\nb\nC\n"},
		"CRLF and GBK":                {"\xd6\xd0\r\nb\r\nc\r\n", "\xce\xc4\r\nb\r\nc\r\n", "\xd6\xd0\r\nb\r\nC\r\n", "\xce\xc4\r\nb\r\nC\r\n"},
		"the same change":             {"a\nb\nc\n", "A\nb\nc\n", "A\nb\nC\n", "A\nb\nC\n"},
		"neighbours":                  {"a\nb\n", "A\nb\n", "a\nB\n", conflict},
		"added to a deleted function": {"save\nreset\nlog\n", "save\n", "save\nreset\nlog\nwipe\n", conflict},
		"binary":                      {"\x00\na\nb\nc\n", "\x00\nA\nb\nc\n", "\x00\na\nb\nC\n", conflict},
	} {
		merged, ok, err := MergeFile(t.Context(), []byte(c[0]), []byte(c[1]), []byte(c[2]))
		if !ok {
			merged = []byte(conflict)
		}
		if string(merged) != c[3] || err != nil {
			t.Errorf("%s: got %q, %v", name, merged, err)
		}
	}
}

func twoCommits(t *testing.T) (r *Repository, first, second string) {
	tooltest.Home(t)
	dir := tooltest.Tree(t, map[string]string{"sub/说明 一": "a\n"})
	ids := strings.Fields(tooltest.Sh(t, dir, `git init -q -b main; git config user.name T; git config user.email t@example.com
		git add .; git commit -qm one; git rev-parse HEAD; git commit-tree -p HEAD -m two 'HEAD^{tree}'`))
	r, err := Open(t.Context(), dir+"/sub")
	tooltest.Must(t, err)
	tooltest.Equal(t, r.Prefix, "sub/")
	return r, ids[0], ids[1]
}

func TestABranchMovesOnlyFromTheCommitThatWasRead(t *testing.T) {
	r, first, second := twoCommits(t)
	move := func(from string, meanwhile error) (head string, err error) {
		err = r.MoveHead(t.Context(), from, second, "why", func() error {
			if _, err := r.Output(t.Context(), "-c", "core.filesRefLockTimeout=0", "commit", "--allow-empty", "-m", "mine"); err == nil {
				t.Error("the branch was not locked")
			}
			return meanwhile
		})
		head, _ = r.Resolve(t.Context(), "HEAD")
		return head, err
	}
	for from, meanwhile := range map[string]error{"": nil, second: nil, first: os.ErrClosed} {
		if head, err := move(from, meanwhile); head != first || err == nil || meanwhile != nil && !errors.Is(err, meanwhile) {
			t.Errorf("from %q: %s, %v", from, head, err)
		}
	}
	head, err := move(first, nil)
	tooltest.Must(t, err)
	tooltest.Equal(t, head, second)
}

func TestBlobsAndTreesAreReadByAnyName(t *testing.T) {
	r, first, _ := twoCommits(t)
	entries, err := Reading(r.Top).Tree(t.Context(), first, func(string) bool { return true })
	tooltest.Must(t, err)
	ids, err := r.WriteBlobs(t.Context(), 2, func(i int) ([]byte, error) { return make([]byte, 9*i), nil })
	tooltest.Must(t, err)
	var read []string
	each := func(_ string, data []byte) error { read = append(read, string(data)); return nil }
	tooltest.Must(t, r.ReadBlobs(t.Context(), append(ids, entries["sub/说明 一"].ID), 8, each))
	tooltest.Equal(t, strings.Join(read, "|"), "|a\n")
	tooltest.Equal(t, r.ReadBlobs(t.Context(), []string{strings.Repeat("1", 40)}, 8, each) != nil, true)
}

func TestReadingStartsNoProgramOfTheRepositorys(t *testing.T) {
	r, _, _ := twoCommits(t)
	tooltest.Sh(t, r.Top, "git config core.fsmonitor 'touch ran; false'")
	_, err := Reading(r.Top).Output(t.Context(), "ls-files")
	tooltest.Must(t, err)
	tooltest.Equal(t, tooltest.Sh(t, r.Top, "ls | tr -d '\n'"), "sub")
}
