package source

import "strings"

var (
	rustPath    = lazily(`\w+ :: |' \w+ `) // and lifetimes
	rustInteger = lazily(`^[iu](\d+|size)$`)
	rustZeros   = map[string]string{"": "()", "( )": "()", "bool": "false", "f32": "0.0", "f64": "0.0", "char": `'\0'`, "& str": `""`, "Result": "Ok(())"}
)

func (b braces) rust(_, name int) (_ Function, last int, found bool) {
	if !b.is(name-1, "fn") {
		return Function{}, 0, false
	}
	closed, hasParams := b.params(name + 1)
	brace, hasBody := b.body(closed + 1)
	if !hasParams || !hasBody {
		return Function{}, 0, false
	}
	result, _, _ := strings.Cut(b.join(closed+1, brace), "where ")
	zero := rustZero(rustPath().ReplaceAllString(strings.TrimPrefix(result, "->"), ""))
	if zero == "" {
		return Function{NoZero: true, hollow: b.atStartOf(brace, "if true { panic!() }")}, b.closers[brace], true
	}
	return Function{hollow: b.atStartOf(brace, "if true { return "+zero+"; }")}, b.closers[brace], true
}

// rustZero returns "" for a type that may have no default.
func rustZero(typ string) string {
	typ = strings.TrimSpace(typ)
	outer, inner, _ := strings.Cut(strings.TrimSuffix(typ, ">"), " < ")
	switch {
	case rustZeros[typ] != "":
		return rustZeros[typ]
	case rustInteger().MatchString(typ):
		return "0"
	case strings.HasPrefix(typ, "& [") && !strings.Contains(typ, ";"):
		return "&[]"
	case strings.HasPrefix(typ, "(") && strings.HasSuffix(typ, ")"):
		var zeros []string
		for _, part := range rustList(typ[1 : len(typ)-1]) {
			if zeros = append(zeros, rustZero(part)); zeros[len(zeros)-1] == "" {
				return ""
			}
		}
		return "(" + strings.Join(zeros, ", ") + ",)"
	}
	switch outer {
	case "Option":
		return "None"
	case "String", "Vec", "VecDeque", "HashMap", "HashSet", "BTreeMap", "BTreeSet", "PathBuf":
		return "Default::default()"
	case "Result":
		if zero := rustZero(rustList(inner)[0]); zero != "" {
			return "Ok(" + zero + ")"
		}
	}
	return ""
}

// rustList splits types at the commas that stand in no brackets.
func rustList(types string) (parts []string) {
	depth, part := 0, ""
	for word := range strings.FieldsSeq(strings.TrimSuffix(strings.TrimSpace(types), ",")) {
		switch word {
		case "<", "(", "[":
			depth++
		case ">", ")", "]":
			depth--
		}
		if word == "," && depth == 0 {
			parts, part = append(parts, part), ""
		} else {
			part += " " + word
		}
	}
	return append(parts, part)
}
