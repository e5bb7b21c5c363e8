package snapshot

import (
	"fmt"
	"path"
	"strings"
)

const rulesFile = ".gitignore"

// alwaysIgnored are left out even where no .gitignore in the project says so.
const alwaysIgnored = "node_modules/\n__pycache__/\n.venv/\n.DS_Store\n"

// ignore has git judge nodes by the .gitignore files, nested repositories' included.
func (s *scanner) ignore(folder string, nodes []*node) {
	if len(nodes) == 0 {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.judge == nil {
		cmd := s.store.git(s.ctx, "check-ignore", "--no-index", "--stdin", "-z", "--verbose", "--non-matching")
		cmd.Dir, cmd.Env = s.project, append(cmd.Env, "GIT_WORK_TREE="+s.project)
		var err error
		if s.judge, err = start(cmd); err != nil {
			s.fail(err)
			return
		}
	}
	var question strings.Builder
	for _, n := range nodes {
		question.WriteString("." + strings.TrimPrefix(folder, s.project) + "/" + n.Name + "\x00")
	}
	go fmt.Fprint(s.judge.in, question.String()) // git answers as it reads, and would block on a full pipe
	for _, n := range nodes {
		var fields [4]string // the file, the line, the pattern, the path
		for i := range fields {
			var err error
			if fields[i], err = s.judge.out.ReadString(0); err != nil {
				s.fail(fmt.Errorf("reading the ignore rules: %w", err))
				return
			}
		}
		matched := fields[2] != "\x00" && fields[2][0] != '!'
		n.Ignored = matched && n.Name != rulesFile || n.Name == ".git" || folder+"/"+n.Name == s.own
	}
}

// rulesDiffer reports whether any .gitignore differs between two trees.
func rulesDiffer(before, after *node) (differ bool) {
	walk(".", before, after, func(at name, old, now *node) {
		differ = differ || path.Base(string(at)) == rulesFile && !old.State.same(now.State)
	})
	return differ
}
