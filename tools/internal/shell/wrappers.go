package shell

import (
	"path/filepath"
	"slices"
	"strings"
)

// These programs run a command that is given as arguments, and these one that is given as text.
const (
	wrappers = " env xargs sudo doas nice ionice nohup timeout time command builtin exec setsid stdbuf chronic caffeinate " +
		"flock taskset chrt unbuffer strace busybox find fd watch parallel npx bunx uvx "
	shells     = " sh bash zsh dash ksh ash fish "
	evaluators = shells + "eval trap alias su watch flock parallel env script "
)

// among reports whether name is one of the words in names, which has a space at each end.
func among(names, name string) bool {
	return name != "" && !strings.Contains(name, " ") && strings.Contains(names, " "+name+" ")
}

// unwrap records what c may run in turn. Rather than know every wrapper's flags, it takes each
// argument as the possible start of a command, which errs only towards seeing too much.
func (s *Script) unwrap(c Command) {
	words := c.Words
	if program := filepath.Base(words[0]); !among(wrappers, program) {
		s.evaluate(c, words)
		return
	}
	if len(words) > maxCommands/4 {
		s.opaque("it is too intricate to judge")
		return
	}
	named := false // whether a word that could be the program has gone by
	for i, word := range words {
		rest := words[i:]
		if end := slices.IndexFunc(rest, func(w string) bool { return w == ";" || w == "+" }); end > 0 {
			rest = rest[:end]
		}
		if slices.Contains(words[:i], "xargs") || slices.Contains(words[:i], "parallel") {
			rest = append(slices.Clip(rest), Unknown)
		}
		s.evaluate(c, rest)
		if i > 0 && (word != Unknown || !named) {
			s.Wrapped = append(s.Wrapped, Command{Words: rest, Dir: c.Dir, Text: c.Text})
		}
		named = named || !among(wrappers, filepath.Base(word)) && !strings.HasPrefix(word, "-") && !strings.Contains(word, "=") && !number.MatchString(word)
	}
}

// evaluate records the commands in the arguments of a program that takes shell text.
func (s *Script) evaluate(c Command, words []string) {
	program, args := filepath.Base(words[0]), words[1:]
	if among(shells+"source . ", program) && len(args) > 0 &&
		(among(" /dev/stdin /dev/fd/0 /proc/self/fd/0 ", args[0]) || args[0] == Unknown && strings.Contains(c.Text, "<(")) {
		s.Opaque = program + " takes its commands from its input"
	}
	if !among(evaluators, program) {
		return
	}
	hasText := slices.ContainsFunc(args, func(arg string) bool { return strings.HasPrefix(arg, "-") && strings.ContainsAny(arg, "cS") })
	operands := slices.DeleteFunc(slices.Clone(args), func(arg string) bool { return strings.HasPrefix(arg, "-") || arg == "pipefail" })
	switch {
	case program == "eval":
		operands = []string{strings.Join(args, " ")}
	case among(shells, program) && !hasText && (len(operands) == 0 || slices.Contains(args, "-s")):
		if !slices.Contains(args, "--version") {
			s.Opaque = program + " takes its commands from its input"
		}
		return
	case among(shells+"env flock ", program) && !hasText:
		return
	}
	// What the inner text does besides running commands is for the wrapper's own rule to allow.
	doubt, wrapped := s.Doubt, s.wrapped
	s.wrapped = true
	for _, text := range operands {
		if strings.Contains(text, Unknown) {
			s.opaque(program + " is given text that cannot be known beforehand")
			continue
		}
		if program == "alias" {
			_, text, _ = strings.Cut(text, "=")
		}
		s.parse(text, []string{c.Dir})
	}
	s.Doubt, s.wrapped = doubt, wrapped
}

// Spellings returns the ways in which a rule might name c: as it is, without its variables and its
// program's folder, and without the options that come before a subcommand.
func (c Command) Spellings() [][]string {
	program, args := filepath.Base(c.Words[0]), c.Words[1:]
	spellings := [][]string{slices.Concat(c.Assigns, c.Words), c.Words, slices.Concat([]string{program}, args)}
	// An option may or may not take the next word as its value, so both are tried.
	for i := 1; i < min(len(args), maxDepth) && (strings.HasPrefix(args[i-1], "-") || i > 1 && strings.HasPrefix(args[i-2], "-")); i++ {
		spellings = append(spellings, slices.Concat([]string{program}, args[i:]))
	}
	return spellings
}
