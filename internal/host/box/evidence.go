package box

import (
	"os"
	"path/filepath"
)

// evidenceDir is the private folder for evidence: files that explain a failure, such as logs and screenshots.
const evidenceDir = "evidence"

// maxEvidenceName is the length of the longest name of an evidence file.
const maxEvidenceName = 120

// Evidence opens an evidence file for appending. The runner masks and collects it.
func (b *Box) Evidence(name string) (*os.File, error) {
	dir, err := b.PrivateDir(evidenceDir)
	if err != nil {
		return nil, err
	}
	return os.OpenFile(filepath.Join(dir, EvidenceName(name)), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
}

// EvidenceName makes any text, such as a step's id, safe as one file name.
func EvidenceName(name string) string {
	safe := []byte(name[max(0, len(name)-maxEvidenceName):])
	for i, c := range safe {
		leadingDot := i == 0 && c == '.'
		if c == '/' || c < ' ' || leadingDot {
			safe[i] = '_'
		}
	}
	return string(safe)
}

func (b *Box) evidenceFiles() (paths []string) {
	b.mu.Lock()
	used := b.usedPrivate
	b.mu.Unlock()
	if !used {
		return nil
	}
	dir := filepath.Join(b.privateRoot(), evidenceDir)
	entries, _ := os.ReadDir(dir) // most rows leave none
	for _, entry := range entries {
		if entry.Type().IsRegular() {
			paths = append(paths, filepath.Join(dir, entry.Name()))
		}
	}
	return paths
}
