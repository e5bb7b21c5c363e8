package patch

import (
	"errors"
	"path"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"
)

// InCommand returns the patch that a command gives to apply_patch, and the folder that it changes to
// first. Both are empty if it does not run apply_patch.
func InCommand(command string) (patch, dir string, err error) {
	if !strings.Contains(command, "apply_patch") && !strings.Contains(command, "applypatch") {
		return "", "", nil
	}
	script, err := syntax.NewParser().Parse(strings.NewReader(command), "")
	if err != nil {
		return "", "", nil //nolint:nilerr // the shell says what is wrong
	}
	runs := false
	syntax.Walk(script, func(node syntax.Node) bool {
		if statement, is := node.(*syntax.Stmt); is {
			words := wordsOf(statement)
			runs = runs || len(words) > 0 && isApply(words[0])
		}
		return !runs
	})
	if !runs {
		return "", "", nil
	}
	statement := script.Stmts[0]
	if both, is := statement.Cmd.(*syntax.BinaryCmd); is && both.Op == syntax.AndStmt {
		if words := wordsOf(both.X); len(words) == 2 && words[0] == "cd" && words[1] != "" {
			statement, dir = both.Y, path.Clean(words[1])
		}
	}
	switch words, redirects := wordsOf(statement), statement.Redirs; {
	case len(script.Stmts) > 1 || len(words) == 0 || !isApply(words[0]):
	case len(words) == 2 && len(redirects) == 0:
		patch = words[1]
	case len(words) == 1 && len(redirects) == 1 && redirects[0].Op == syntax.Hdoc && redirects[0].Hdoc != nil:
		// The text is taken as it was written, so $NAME in a line of code stays.
		body := command[redirects[0].Hdoc.Pos().Offset():]
		if end := strings.LastIndex(body, "*** End Patch"); end >= 0 {
			patch = body[:end+len("*** End Patch")]
		}
	}
	if patch == "" {
		return "", "", errors.New("apply_patch must be the whole command, with a whole patch in a here-document. Send other commands apart, or use edit")
	}
	return patch, dir, nil
}

func isApply(word string) bool { return word == "apply_patch" || word == "applypatch" }

// wordsOf returns the words of a simple command. One that the shell would work out is empty.
func wordsOf(statement *syntax.Stmt) (words []string) {
	call, is := statement.Cmd.(*syntax.CallExpr)
	if !is {
		return nil
	}
	for _, word := range call.Args {
		plain := true
		syntax.Walk(word, func(node syntax.Node) bool {
			switch node.(type) {
			case *syntax.ParamExp, *syntax.CmdSubst, *syntax.ArithmExp, *syntax.ProcSubst:
				plain = false
			}
			return plain
		})
		var text string
		if plain {
			fields, _ := expand.Fields(nil, word) // what cannot be expanded has none
			text = strings.Join(fields, " ")
		}
		words = append(words, text)
	}
	return words
}
