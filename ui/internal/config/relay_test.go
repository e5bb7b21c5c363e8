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
