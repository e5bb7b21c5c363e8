package config

import (
	"errors"
	"os"
	"testing"
)

// Never write testdata/providers.json again: add a file for a later format.
func TestServersSetUpOnScreenAreStoredAndOpenedAsInTheSample(t *testing.T) {
	sample, err := os.ReadFile("testdata/providers.json")
	if err != nil {
		t.Fatal(err)
	}
	cfg, err := loadWith(t, map[string]string{".config/cairn/providers.json": string(sample), ".config/cairn/keys.json": `{"CAIRN_KEY_3AA5CFB6A889": "not-a-real-key"}`})
	relay, local := cfg.Providers["relay.example.com"], cfg.Providers["localhost-8080"]
	if err != nil || relay.BaseURL != "https://relay.example.com/v1" || relay.API != "messages" || cfg.Getenv(relay.APIKeyEnv) != "not-a-real-key" ||
		local.BaseURL != "http://localhost:8080/v1" || local.APIKeyEnv != "" {
		t.Errorf("opened as %+v: %v", cfg.Providers, err)
	}

	cfg, err = loadWith(t, map[string]string{})
	cfg, _ = cfg.WithProvider("https://relay.example.com", "not-a-real-key", "messages")
	cfg, _ = cfg.WithProvider("http://localhost:8080/v1/chat/completions", "", "chat")
	err = errors.Join(err, cfg.SaveProviders())
	if stored, _ := os.ReadFile(cfg.providersFile()); err != nil || string(stored) != string(sample) {
		t.Errorf("stored as %s: %v", stored, err)
	}
}

func TestAKeyInClaudeCodesSettingsStaysWithItsAddress(t *testing.T) {
	file := func(untrusted bool, address, token string) ClaudeFile {
		return ClaudeFile{Untrusted: untrusted, env: map[string]string{relayAddress: address, relayToken: token}}
	}
	for want, files := range map[string][]ClaudeFile{
		"a.example 2": {file(false, "a.example", "1"), file(false, "", "2")},
		"b.example ":  {file(false, "a.example", "1"), file(false, "b.example", "")},
		"a.example 1": {file(false, "a.example", "1"), file(true, "b.example", ""), file(false, "", "2")},
		" 1":          {file(false, "", "1")},
	} {
		if env := relayOf(files); env[relayAddress]+" "+env[relayToken] != want {
			t.Errorf("got %v, want %s", env, want)
		}
	}
}

func TestTheRelaysKeyInTheShellStillGoesToTheRelay(t *testing.T) {
	t.Setenv(relayAddress, "")
	t.Setenv(relayToken, "")
	for key, want := range map[string]string{"the-relays-key": "https://relay.example.com", "another-key": ""} {
		t.Setenv(relayKey, key)
		cfg, err := loadWith(t, map[string]string{".claude/settings.json": `{"env": {"ANTHROPIC_BASE_URL": "https://relay.example.com", "ANTHROPIC_AUTH_TOKEN": "the-relays-key"}}`})
		if err != nil || cfg.Getenv(relayAddress) != want {
			t.Errorf("%s goes to %q: %v", key, cfg.Getenv(relayAddress), err)
		}
	}
}
