package shell

import (
	"slices"
	"strings"

	"github.com/cairn/cairn/agent/notice"
)

// arguments are a command's words after the program, sorted into options and operands.
type arguments struct {
	// options holds each option's values by its name, such as "-n" or "--lines".
	options  map[string][]string
	operands []string
	// late are the values of options that follow an operand. BSD's programs take them as files.
	late []string
}

func (a arguments) has(names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool { return a.options[name] != nil })
}

func (a arguments) values(names ...string) (values []string) {
	for _, name := range names {
		values = append(values, a.options[name]...)
	}
	return values
}

// parseOptions sorts words by a list of the options that are known to be harmless, and fails on
// any other. The list starts with the letters: ":" after one says that it takes a value, "?" that
// it may have one attached, and "#" allows a bare number. Long options follow, without their
// dashes, and with "=" if they take a value.
func parseOptions(known string, words []string) (arguments, error) {
	letters, long, _ := strings.Cut(known, " ")
	long = " " + long + " "
	a := arguments{options: map[string][]string{}}
	for i := 0; i < len(words); i++ {
		word := words[i]
		var pending string // the option that takes the next word
		var err error
		switch name, value, attached := strings.Cut(strings.TrimPrefix(word, "--"), "="); {
		case word == "--":
			a.operands = append(a.operands, words[i+1:]...)
			return a, nil
		case word == "-" || !strings.HasPrefix(word, "-"):
			a.operands = append(a.operands, word)
		case !strings.HasPrefix(word, "--"):
			pending, err = a.addLetters(letters, word)
		case !among(long, name) && !among(long, name+"="):
			err = unknownOption(word)
		case attached || among(long, name):
			a.options["--"+name] = append(a.options["--"+name], value)
		default:
			pending = word
		}
		if err != nil {
			return a, err
		}
		if pending == "" {
			continue
		}
		// If some version of the program takes no value here, the next word must not be an option to it.
		i++
		if i == len(words) || len(words[i]) > 1 && words[i][0] == '-' && pending != "-e" && !number.MatchString(words[i][1:]) {
			return a, notice.New("its option %s has no plain value", pending)
		}
		a.options[pending] = append(a.options[pending], words[i])
		if len(a.operands) > 0 {
			a.late = append(a.late, words[i])
		}
	}
	return a, nil
}

func (a *arguments) addLetters(letters, word string) (pending string, err error) {
	if strings.Contains(letters, "#") && strings.Trim(word[1:], "0123456789") == "" {
		return "", nil
	}
	for i := 1; i < len(word); i++ {
		at := strings.IndexByte(letters, word[i])
		if at < 0 || strings.IndexByte(":?#", word[i]) >= 0 {
			return "", unknownOption("-" + word[i:i+1])
		}
		name, kind := "-"+word[i:i+1], (letters + " ")[at+1]
		if kind == ':' && i == len(word)-1 {
			return name, nil
		}
		if kind == ':' || kind == '?' {
			a.options[name] = append(a.options[name], word[i+1:])
			break
		}
		a.options[name] = append(a.options[name], "")
	}
	return "", nil
}

func unknownOption(name string) error {
	return notice.New("its option %.40q is not known to be read-only", name)
}
