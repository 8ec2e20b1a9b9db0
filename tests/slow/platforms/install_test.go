//go:build slow

// Package platforms_test tries what differs on other systems, as far as a Linux machine can.
package platforms_test

import (
	"archive/zip"
	"bytes"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/journey/journey/internal/testkit"
	"github.com/journey/journey/internal/testkit/guests"
)

const (
	module  = "github.com/journey/journey"
	version = "v0.9.9"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// publish writes this repository as a version in a folder that Go can use as a module proxy.
func publish(t *testing.T, proxy string) {
	t.Helper()
	var data bytes.Buffer
	archive, root := zip.NewWriter(&data), os.DirFS(testkit.Root(t))
	must(t, fs.WalkDir(root, ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() && slices.Contains([]string{".git", ".journey", "dist", "examples", "tests"}, name) {
			return fs.SkipDir
		}
		if err != nil || !entry.Type().IsRegular() || name == ".git" {
			return err
		}
		content, err := fs.ReadFile(root, name)
		must(t, err)
		file, err := archive.Create(module + "@" + version + "/" + name)
		must(t, err)
		_, err = file.Write(content)
		return err
	}))
	must(t, archive.Close())
	goMod, err := fs.ReadFile(root, "go.mod")
	must(t, err)
	dir := filepath.Join(proxy, module, "@v")
	must(t, os.MkdirAll(dir, 0o755))
	for name, content := range map[string][]byte{
		"list": []byte(version + "\n"), version + ".info": []byte(`{"Version": "` + version + `"}`), version + ".mod": goMod, version + ".zip": data.Bytes(),
	} {
		must(t, os.WriteFile(filepath.Join(dir, name), content, 0o644))
	}
}

func TestAnInstalledJourneyBuildsItsWorkerOnceForAnImageWithoutLibc(t *testing.T) {
	testkit.Need(t, "docker", "gcc", "busybox")
	dir := t.TempDir()
	publish(t, dir+"/proxy")
	goEnv := func(name string) string { return strings.TrimSpace(testkit.Shell(t, dir, "go env "+name)) }
	env := []string{"GOMODCACHE=" + dir + "/modules", "GOCACHE=" + goEnv("GOCACHE"), "GOFLAGS=-modcacherw -trimpath", "GOSUMDB=off", "GOPRIVATE=", "GONOPROXY="}
	testkit.Shell(t, dir, `env "$@" go install `+module+"/cmd/journey@"+version,
		append(env, "CGO_ENABLED=1", "GOBIN="+dir+"/bin", "GOPROXY=file://"+dir+"/proxy,file://"+goEnv("GOMODCACHE")+"/cache/download")...)

	image, err := guests.MakeImage(guests.ImageSpec{})
	must(t, err)
	t.Cleanup(func() { must(t, image.Remove()) })
	p := testkit.New(t, testkit.Files{
		"journey.toml":        "drivers.docker.image = '" + image.Name + "'\n[cli]\nargv = ['cat', '{stage}/target']\nbuild = ['sh', '-c', 'echo $0 >\"$1\"', '{guest_os}/{guest_arch}', '{stage}/target']\n",
		"e2e/journeys/a.toml": "[[steps]]\nexpect_stdout = \"linux/" + runtime.GOARCH + "\\n\"\n",
	})
	p.Binary = dir + "/bin/journey"
	env = append(env, "GOPROXY=off", "XDG_CACHE_HOME="+dir+"/cache")
	testkit.Shell(t, dir, `mkdir tools; ln -s "$(command -v docker)" "$(command -v sh)" tools`)
	withoutGo := slices.Concat(env, []string{"PATH=" + dir + "/tools"})

	p.Env = withoutGo
	p.Run("a", "--driver", "docker").Want(1, "needs C libraries", "go is not on the PATH", "release archive")
	p.Env = env
	p.Run("a", "--driver", "docker").Want(0, "building the worker for linux-"+runtime.GOARCH)
	p.Env = withoutGo
	p.Run("a", "--driver", "docker").Want(0, "1 passed")
	p.WantNothingLeft()
}
