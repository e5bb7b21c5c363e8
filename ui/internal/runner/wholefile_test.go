package runner

import (
	"strings"
	"testing"
)

func TestOnlyOneClosedBlockIsAFile(t *testing.T) {
	for _, c := range []struct{ old, reply, want string }{
		{"a\n", "Here:\n```py\nb\n```\nDone.", "b\n"},
		{"```\na\n```\n", "````md\n```\nb\n```\n````", "```\nb\n```\n"},
		{"a\n", "```py\nb\n```\nTry it with:\n```sh\npython3 a.py\n```", ""},
		{"a\n", "Before:\n```\na\n```\nAfter:\n```\nb\n```", ""},
		{"a\n", "```md\nb\n```sh\nls\n```", ""},
		{"a\n```\nls\n```\n", "```md\nb\n```\nl", ""},
		{"a\n", "```\nb\n", ""},
	} {
		if text, ok := onlyBlock(c.reply, c.old); ok != (c.want != "") || ok && text != c.want {
			t.Errorf("%q gave %q, %v", c.reply, text, ok)
		}
	}
}

func TestAFragmentIsNotAWholeFile(t *testing.T) {
	const (
		add, mul = "def add(a, b):\n    return a - b\n", "def mul(a, b):\n    return a * b\n"
		fixed    = "def add(a, b):\n    \"\"\"Add.\n\n    Both are numbers.\n    \"\"\"\n    return a + b\n"
		hello    = "def greet(name):\n    return \"Hello, \" + name\n\nprint(greet(\"world\"))\n"
		notes    = "# 说明\n\n先安转依赖。\n然后运行程序。\n"
	)
	for _, c := range []struct {
		request, old, text string
		whole              bool
	}{
		{"Fix add", add + mul, fixed + mul, true},
		{"Fix add", add + mul, fixed, false},
		{"Remove mul", add + mul, add, true},
		{"Rename mul to times", add + mul, add + strings.Replace(mul, "mul", "times", 1), true},
		{"Write a function like it that multiplies", add, mul, false},
		{"Fix add", "import os\n" + add + "print(add(1, 2))\n", add, false},
		{"Refactor", hello, "def greet(name: str) -> str:\n    \"\"\"Greet.\"\"\"\n    return f\"Hello, {name}\"\n\nif __name__ == \"__main__\":\n    print(greet(\"world\"))\n", true},
		{"Set the port to 9090", "host = a\nport = 80\ndebug = no\n", "port = 9090\n", false},
		{"Fix the typo", "The hreon wades.\nIt is the grey one.\nIt eats fish.\n", "A heron wades.\n", false},
		{"把“安转”改成“安装”", notes, strings.Replace(notes, "安转", "安装", 1), true},
		{"Remove the typo", "The hreon wades.\nIt is the grey one.\n", "A heron wades.\n", false},
		{"把“安转”改成“安装”", notes, "先安装依赖。\n", false},
	} {
		if isWhole(c.text, c.old, c.request) != c.whole {
			t.Errorf("%s: %q is whole: %v", c.request, c.text, !c.whole)
		}
	}
}

func FuzzAFileComesBackWholeFromItsBlock(f *testing.F) {
	f.Add("def a():\n    pass\n```\n汉字")
	f.Fuzz(func(t *testing.T, text string) {
		text += "\n"
		fence := fenceFor(text)
		got, ok := onlyBlock("Here:\n"+fence+"\n"+text+fence+"\nDone.", text)
		if strings.TrimSpace(text) != "" && (!ok || got != text || !isWhole(got, text, "")) {
			t.Errorf("got %q, %v", got, ok)
		}
	})
}
