package main

import (
	"encoding/json"
	"os"
	"path/filepath"

	"charm.land/fantasy"
)

// session is what the agent remembers between runs.
type session struct {
	Title    string            `json:"title"`
	Messages []fantasy.Message `json:"messages"`
}

func sessionFile() string { return filepath.Join(os.Getenv("HOME"), ".fixer.json") }

func (s *session) load() error {
	data, err := os.ReadFile(sessionFile())
	if err != nil {
		return err
	}
	return json.Unmarshal(data, s)
}

func (s *session) save() error {
	data, err := json.Marshal(s)
	if err != nil {
		return err
	}
	return os.WriteFile(sessionFile(), data, 0o600)
}
