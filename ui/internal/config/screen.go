package config

import (
	"cmp"
	"fmt"
	"maps"
)

// Screen is the settings of the full screen, which itself checks the names of keys and colours.
type Screen struct {
	Language string              `toml:"language"`
	Keys     map[string][]string `toml:"keys"`
	Colors   map[string]string   `toml:"colors"`
}

func (s *Screen) overlay(top Screen) {
	s.Language = cmp.Or(top.Language, s.Language)
	s.Keys = merged(s.Keys, top.Keys)
	s.Colors = merged(s.Colors, top.Colors)
}

func merged[V any](bottom, top map[string]V) map[string]V {
	all := map[string]V{}
	maps.Copy(all, bottom)
	maps.Copy(all, top)
	return all
}

func (s Screen) check() error {
	if s.Language != "" && s.Language != "en" && s.Language != "zh" {
		return fmt.Errorf(`language is %q, but must be "en" or "zh"`, s.Language)
	}
	return nil
}
