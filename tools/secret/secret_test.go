package secret

import (
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

const dummy = "dummy-0123456789abcdefghij"

func put(t *testing.T, path, content string) {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
}

// filterOf returns the filter of home/project, with files from home.
func filterOf(t *testing.T, files map[string]string) (f *Filter, home string) {
	home = t.TempDir()
	t.Setenv("HOME", home)
	for name, content := range files {
		put(t, filepath.Join(home, name), content)
	}
	f = New(home + "/project")
	f.Refresh()
	return f, home
}

func starred(text string) string { return maskPattern().ReplaceAllString(text, "*") }

func TestFilesOfSecretsAreKnownByName(t *testing.T) {
	for want, paths := range map[bool]string{
		true:  ".env a/.env.local prod.env /h/.ssh/config secrets.yaml .streamlit/secrets.toml a.tfvars .dev.vars /h/.codex/auth.json /h/.kube/config .npmrc",
		false: ".env.example secrets.go secrets.py auth.json config kube/config key.pub environment.yml",
	} {
		for path := range strings.FieldsSeq(paths) {
			if IsFile(path) != want {
				t.Errorf("IsFile(%q) is %v", path, !want)
			}
		}
	}
}

func TestValuesFromFilesAndVariablesAreMasked(t *testing.T) {
	t.Setenv("BIRD_TOKEN", "heron-4711-egret")
	t.Setenv("MAX_TOKENS", "100000000")
	t.Setenv("CACHE_URL", "redis://me:wren9wren9@cache:6379")
	f, _ := filterOf(t, map[string]string{
		"project/.env":           "\ufeffexport A_KEY=\"p@ss word1\" # mine\r\nDEBUG=true\r\nPORT=8080\r\nDB_PASSWORD=postgres\r\nSTAGE=production\r\nODD=" + dummy,
		"project/a/secrets.yaml": "db:\n  password: 密码是七只鹭鸶\n  host: db.example.com\n",
		"project/b/.env":         "\xff\xfeP\x00W\x00_\x00K\x00E\x00Y\x00=\x00u\x00t\x00f\x001\x006\x00k\x00e\x00y\x00Z\x00",
		".netrc":                 "machine example.com login me password stork-77-stork\n",
		".pgpass":                "db:5432:*:me:crane!crane\n",
		".codex/auth.json":       `{"tokens":{"access_token":"ibis-1-ibis","refresh_token":"ibis-2-ibis"}}`,
	})
	for text, want := range map[string]string{
		"is p@ss word1, p%40ss+word1":                              "is *, *",
		"DB_PASSWORD=postgres for postgres":                        "DB_PASSWORD=* for postgres",
		"DEBUG=true PORT=8080 STAGE=production db.example.com":     "",
		"100000000 tokens":                                         "",
		"x" + dummy + "y " + dummy[:20] + "…":                      "x*y *…",
		"密码是七只鹭鸶 utf16keyZ stork-77-stork crane!crane ibis-2-ibis": "* * * * *",
		"heron-4711-egret wren9wren9":                              "* *",
	} {
		if got := starred(f.Mask(text)); got != want && (want != "" || got != text) {
			t.Errorf("%q became %q", text, got)
		}
	}
}

var pem = "-----BEGIN RSA " + keyBegins + "\n" + strings.Repeat("MIIdummy0dummy1dummy2dummy3dummy4dummy5\n", 3) + "-----END RSA " + keyBegins + "\n"

func TestSecretsThatShowByTheirForm(t *testing.T) {
	f := New()
	for text, want := range map[string]string{
		"https://me:hunter2@example.com/a.git":    "https://me:*@example.com/a.git",
		"https://" + dummy + "@example.com":       "https://*@example.com",
		"https://example.com/?token=" + dummy:     "https://example.com/?token=*",
		"(ghp_" + strings.Repeat("aB3", 12) + ")": "(*)",
		"Authorization: Bearer " + dummy:          "Authorization: Bearer *",
		"-OLD_PASSWORD=hunter2hunter\n":           "-OLD_PASSWORD=*\n",
		"HEAD~1:.env:DB_PASS=hunter2!hunter":      "HEAD~1:.env:DB_PASS=*",
		`+SMTP_PASSWORD="my pw 2024!"`:            `+SMTP_PASSWORD="*"`,
		pem:                                       "-----BEGIN RSA " + keyBegins + "\n*\n*\n*\n-----END RSA " + keyBegins + "\n",
	} {
		if got := starred(f.Mask(text)); got != want || f.Mask(f.Mask(text)) != f.Mask(text) {
			t.Errorf("%q became %q, and then %q", text, got, f.Mask(f.Mask(text)))
		}
	}
	for _, text := range []string{"ssh://git@example.com:22/a", "postgres://user:password@db", "https://%s:%s@host", "amqp://u:$PASS@host",
		"task-0123456789abcdefghij", "sk-learn-compatible-estimators-v2", "key := base64EncodedSha256Sum", "TOKEN=os.getenv('A1')",
		"hf_hub_download_with_retries", "npm_config_registry_v2_url", "commit 6200c0a1b2c3d4e5f60718293a4b5c6d7e8f9012", "Basic authentication",
		`CACHE_KEY="user:profile:v2"`, `TOKEN="${A1_TOKEN_VALUE}"`, "FIRST_PASS=1", "OLD_PWD=/home/me/v2/src"} {
		if got := f.Mask(text); got != text {
			t.Errorf("%q became %q", text, got)
		}
	}
}

func TestANewFileCountsAndAnOldValueIsKept(t *testing.T) {
	f, home := filterOf(t, map[string]string{"project/.env": "A_KEY=first-key-1"})
	put(t, home+"/project/.env", "A_KEY=other-key-2")
	put(t, home+"/project/new/.env.local", "A_KEY=third-key-3")
	f.Refresh()
	if got := starred(f.Mask("first-key-1 other-key-2 third-key-3")); got != "* * *" {
		t.Error(got)
	}
}

func TestAStreamIsMaskedWhereverItIsCut(t *testing.T) {
	f := New()
	f.Add("KEY", dummy)
	text := "a " + dummy + "\n" + pem + strings.Repeat("字 "+dummy, 700) + "\nhttps://me:hunter2@host " + dummy
	random := rand.New(rand.NewPCG(1, 2))
	for range 20 {
		s, got := Stream{Filter: f}, ""
		for rest := text; rest != ""; {
			n := min(1+random.IntN(300), len(rest))
			got += string(s.Next([]byte(rest[:n])))
			rest = rest[n:]
		}
		if got += s.Held(); got != f.Mask(text) {
			t.Fatalf("got %.300q", got)
		}
	}
}

func TestAWithheldKeyReachesNoChild(t *testing.T) {
	t.Setenv("HERON_API_KEY", dummy)
	t.Setenv("HERON_ALIAS", dummy)
	Withhold("HERON_API_KEY")
	t.Cleanup(withheld.Clear)
	if out, err := exec.Command("env").Output(); err != nil || strings.Contains(string(out), dummy) {
		t.Errorf("the child has the key, or failed: %v", err)
	}
	if got := Pass([]string{"HERON_API_KEY", "HERON_UNSET"}); len(got) != 1 || got[0] != "HERON_API_KEY="+dummy {
		t.Error(got)
	}
}

func BenchmarkMask(b *testing.B) {
	source, _ := os.ReadFile("formats.go")
	for name, piece := range map[string]string{"digits": "0123456789\n", "code": string(source), "starts": "KEY=", "tokens": "sk-", "keys": "BEGIN " + keyBegins} {
		b.Run(name, func(b *testing.B) {
			f, text := New(), strings.Repeat(piece, 1<<20/len(piece))
			f.Add("KEY", dummy)
			b.SetBytes(int64(len(text)))
			for b.Loop() {
				f.Mask(text)
			}
		})
	}
}
