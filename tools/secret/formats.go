package secret

import (
	"strings"
	"sync"
)

// formats finds the secrets that show by their form, and need not be known.
var formats = sync.OnceValue(func() *scanner { return newScanner(nil) })

// tokenStarts are how the keys of well-known services begin.
var tokenStarts = strings.Fields(`sk- sk_live_ sk_test_ rk_live_ whsec_ ghp_ gho_ ghu_ ghs_ ghr_ github_pat_ glpat- xoxb- xoxp- xoxa- xapp-
	AIza ya29. hf_ gsk_ xai- npm_ pypi- dop_v1_ shpat_ AKIA ASIA LTAI AKID AKLT eyJ`)

const (
	keyBegins, keyEnds = "PRIVATE KEY-----", "-----END"
	// longestKey bounds the search for the end of a private key, and longestWord that for the end of any other.
	longestKey, longestWord = 16 << 10, 8 << 10
)

func (s *scanner) addFormats() {
	for _, start := range tokenStarts {
		s.add(start, func(text string, at int) []span { return token(text, at, start) })
	}
	for _, scheme := range []string{"Bearer ", "bearer ", "Basic ", "basic "} {
		s.add(scheme, func(text string, at int) []span { return randomAt(text, at+len(scheme)) })
	}
	for _, word := range []string{"key", "token", "secret", "password"} {
		for _, spelled := range []string{word, strings.ToUpper(word), strings.ToUpper(word[:1]) + word[1:]} {
			s.add(spelled, func(text string, at int) []span { return assigned(text, at, spelled) })
		}
	}
	for _, ending := range []string{"_PASS", "_PASSWD", "_PWD"} {
		s.add(ending, func(text string, at int) []span { return assigned(text, at, ending) })
	}
	s.add("://", userInfo)
	s.add(keyBegins, privateKey)
}

// runEnd returns where the letters, the digits and the bytes of others that stand at a place end.
func runEnd(text string, at int, others string) int {
	limit := min(len(text), at+longestWord)
	for at < limit && (isAlphanumeric(text[at]) || strings.IndexByte(others, text[at]) >= 0) {
		at++
	}
	return at
}

// token takes no word that only has such a start, as sk-learn-compatible-estimators does.
func token(text string, at int, start string) []span {
	const shortestRest = 16
	if continuesWord(text[:at]) {
		return nil
	}
	isWebToken, others := start == "eyJ", "-_"
	if isWebToken {
		others += "."
	}
	rest := strings.TrimRight(text[at+len(start):runEnd(text, at+len(start), others)], ".")
	isName := !strings.ContainsAny(rest, "0123456789") && (rest == strings.ToLower(rest) || strings.Contains(rest, "_"))
	isWords := strings.ContainsAny(rest, "-_") && !isRandom(rest) && rest == strings.ToLower(rest) && !strings.HasPrefix(start, "x")
	if len(rest) < shortestRest || isName || isWords || isWebToken && strings.Count(rest, ".") != 2 {
		return nil
	}
	return []span{{at, at + len(start) + len(rest)}}
}

// continuesWord takes an escape such as \n for no word, and a sign for one only if a word comes before it.
func continuesWord(before string) bool {
	n := len(before)
	if n > 0 && strings.IndexByte("-_.", before[n-1]) >= 0 {
		n--
	}
	return n > 0 && isAlphanumeric(before[n-1]) && (n < 2 || before[n-2] != '\\')
}

func randomAt(text string, at int) []span {
	if end := runEnd(text, at, "-_+/."); isRandom(text[at:end]) {
		return []span{{at, end}}
	}
	return nil
}

// assigned finds the value of a name that ends in word, such as one that only git's history has.
func assigned(text string, at int, word string) []span {
	const longestSign = 8
	after := text[at+len(word):]
	after = after[:min(len(after), longestSign)]
	sign := after[:len(after)-len(strings.TrimLeft(after, `"' =:`))]
	if !strings.ContainsAny(sign, "=:") {
		return nil
	}
	start := at + len(word) + len(sign)
	isQuoted := (sign == `="` || sign == "='") && word != "KEY" // a program has many keys that are none
	if found := randomAt(text, start); found != nil || sign != "=" && !isQuoted || word != strings.ToUpper(word) {
		return found
	}
	end := runEnd(text, start, "-_+/!@#%^&*")
	isWhole := end == len(text) || text[end] <= ' '
	if isQuoted {
		end = runEnd(text, start, "-_+/!@#%^&*.,:?~= ")
		isWhole = strings.HasPrefix(text[end:], sign[1:])
	}
	if written := text[start:end]; isWhole && !strings.HasPrefix(written, "/") && isDistinct(written) && strings.ContainsAny(written, "0123456789") {
		return []span{{start, end}}
	}
	return nil
}

// userInfo finds the password in an address, or the token that stands in place of a user.
func userInfo(text string, at int) []span {
	start := at + len("://")
	authority := text[start:runEnd(text, start, "-._~%!$&*+=:@^")]
	end := strings.LastIndexByte(authority, '@')
	if end < 0 {
		return nil
	}
	user, password, _ := strings.Cut(authority[:end], ":")
	switch {
	case isRandom(user):
		return []span{{start, start + end}}
	case password == user || isPlaceholder(password):
		return nil
	}
	return []span{{start + len(user) + 1, start + end}}
}

// privateKey masks line by line, since a listing or a diff puts something of its own before each.
func privateKey(text string, at int) (found []span) {
	const shortestLine = 20
	if !strings.Contains(text[max(at-len("BEGIN ENCRYPTED "), 0):at], "BEGIN") {
		return nil
	}
	start := at + len(keyBegins)
	body, _, _ := strings.Cut(text[start:min(len(text), start+longestKey)], "-----")
	for i := 0; i < len(body); i++ {
		end := runEnd(body, i, "+/=")
		if end-i >= shortestLine && (isRandom(body[i:end]) || end-i >= 3*shortestLine) {
			found = append(found, span{start + i, start + end})
		}
		i = end
	}
	return found
}
