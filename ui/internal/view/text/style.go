package text

// Style is the escape sequence that starts a look. Styles combine with +.
type Style string

// Plain is the terminal's default look.
const Plain Style = ""

// On returns clean text in this style.
func (s Style) On(clean string) string {
	if s == Plain || clean == "" {
		return clean
	}
	return string(s) + clean + "\x1b[m"
}
