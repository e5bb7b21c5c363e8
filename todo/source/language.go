// Package source reads program text as far as a verdict needs: what is comment and what is code,
// where the functions are, and how to make one return at once.
package source

import (
	"path"
	"strings"
)

// Language has the name of its lexer. It is "" for prose, data and config.
type Language string

// The languages whose functions can be made hollow.
const (
	Go         Language = "Go"
	Python     Language = "Python"
	JavaScript Language = "JavaScript"
	TypeScript Language = "TypeScript"
	Rust       Language = "Rust"
	Java       Language = "Java"
	C          Language = "C"
	CPP        Language = "C++"
)

const shell Language = "Bash"

var extensions = map[Language]string{
	Go: ".go", Python: ".py .pyi", JavaScript: ".js .mjs .cjs .jsx", TypeScript: ".ts .mts .cts .tsx", Rust: ".rs", Java: ".java",
	C: ".c .h", CPP: ".cc .cpp .cxx .hh .hpp .hxx .ipp .cu", shell: ".sh .bash .zsh",
	"C#": ".cs", "Kotlin": ".kt", "Swift": ".swift", "Ruby": ".rb", "PHP": ".php", "Scala": ".scala", "Dart": ".dart", "Lua": ".lua",
	"Perl": ".pl .pm", "Elixir": ".ex .exs", "Erlang": ".erl", "Haskell": ".hs", "OCaml": ".ml", "Clojure": ".clj", "Zig": ".zig",
	"Julia": ".jl", "R": ".r", "Objective-C": ".m .mm", "Groovy": ".groovy", "PowerShell": ".ps1", "Vue": ".vue", "Svelte": ".svelte",
}

// LanguageOf goes by a file's name, or by the first line of a script.
func LanguageOf(file, text string) Language {
	extension := strings.ToLower(path.Ext(file))
	if extension == ".h" && (strings.Contains(text, "\nnamespace ") || strings.Contains(text, "\nclass ") || strings.Contains(text, "std::")) {
		return CPP
	}
	for language, all := range extensions {
		if extension != "" && strings.Contains(all+" ", extension+" ") {
			return language
		}
	}
	switch first, _, _ := strings.Cut(text, "\n"); {
	case !strings.HasPrefix(first, "#!"):
	case strings.Contains(first, "python"):
		return Python
	case strings.Contains(first, "node"):
		return JavaScript
	case strings.HasSuffix(strings.TrimSpace(first), "sh"):
		return shell
	}
	return ""
}
