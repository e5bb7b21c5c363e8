package config

import (
	"errors"
	"fmt"

	"go.starlark.net/syntax"
)

// codexGuards reads the prefix rules of a .rules file. It is Starlark, and is only parsed, never run.
func codexGuards(g *Guard, text string) error {
	file, err := new(syntax.FileOptions).Parse(g.Path, text, 0)
	if err != nil {
		return err
	}
	syntax.Walk(file, func(node syntax.Node) bool {
		if call, isCall := node.(*syntax.CallExpr); isCall && nameOf(call.Fn) == "prefix_rule" {
			if failure := g.takePrefixRule(call); failure != nil {
				err = fmt.Errorf("line %d: %w", call.Lparen.Line, failure)
			}
		}
		return err == nil
	})
	return err
}

func (g *Guard) takePrefixRule(call *syntax.CallExpr) error {
	args := map[string]syntax.Expr{}
	for i, arg := range call.Args {
		if named, isNamed := arg.(*syntax.BinaryExpr); isNamed && named.Op == syntax.EQ {
			args[nameOf(named.X)] = named.Y
		} else if i < 2 {
			args[[]string{"pattern", "decision"}[i]] = arg
		}
	}
	decision := stringOf(args["decision"])
	if args["decision"] == nil || decision == "allow" {
		return nil
	}
	list := map[string]*[]string{"forbidden": &g.Deny, "prompt": &g.Ask}[decision]
	if list == nil {
		return errors.New(`write the decision out, as "allow", "prompt" or "forbidden"`)
	}
	prefixes, err := prefixesOf(args["pattern"])
	for _, prefix := range prefixes {
		err = errors.Join(err, g.add(list, "bash("+prefix+"*)"))
	}
	return err
}

// prefixesOf returns each way to choose among the alternatives of a pattern, with a space after each word.
func prefixesOf(pattern syntax.Expr) ([]string, error) {
	const most = 1000
	unread := fmt.Errorf("write the pattern out, as a list of words or of lists of words, for at most %d commands", most)
	words, isList := pattern.(*syntax.ListExpr)
	if !isList {
		return nil, unread
	}
	prefixes := []string{""}
	for _, word := range words.List {
		choices := []syntax.Expr{word}
		if list, isList := word.(*syntax.ListExpr); isList {
			choices = list.List
		}
		var longer []string
		for _, choice := range choices {
			if stringOf(choice) == "" || len(prefixes)*len(choices) > most {
				return nil, unread
			}
			for _, prefix := range prefixes {
				longer = append(longer, prefix+ShellLine([]string{stringOf(choice)})+" ")
			}
		}
		prefixes = longer
	}
	return prefixes, nil
}

func nameOf(e syntax.Expr) string {
	if name, isName := e.(*syntax.Ident); isName {
		return name.Name
	}
	return ""
}

func stringOf(e syntax.Expr) (text string) {
	if literal, isLiteral := e.(*syntax.Literal); isLiteral {
		text, _ = literal.Value.(string)
	}
	return text
}
