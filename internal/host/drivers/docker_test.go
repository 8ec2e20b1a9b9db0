package drivers

import (
	"archive/tar"
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/journey/journey/internal/base/result"
)

// scriptedEngine logs its calls beside itself. It has an image once that was pulled.
const scriptedEngine = `#!/bin/sh
cd "$(dirname "$0")"
echo "$*" >>calls
case $1 in
image) test -e pulled || { echo "No such image" >&2; exit 1; }
	echo '[{"Id":"sha256:1","Os":"linux","Architecture":"arm64","Config":{"Cmd":["serve"]}}]' ;;
pull) touch pulled ;;
create) echo c1 ;;
cp) cat >upload.tar ;;
esac
`

const workerContent = "a worker"

func scriptedDocker(t *testing.T, pull bool) (d Driver, dir string) {
	t.Setenv("JOURNEY_DOCKER_IMAGE", "")
	t.Setenv("DOCKER_HOST", "ssh://elsewhere") // so that the worker is uploaded
	dir = t.TempDir()
	engine := filepath.Join(dir, "engine")
	if err := errors.Join(os.WriteFile(engine, []byte(scriptedEngine), 0o755), os.WriteFile(dir+"/worker", []byte(workerContent), 0o755)); err != nil {
		t.Fatal(err)
	}
	return newDocker(deps{
		config: Config{Docker: DockerConfig{Command: engine, Image: "app", Pull: pull, Options: []string{"--memory", "1g"}}},
		builds: &builds{configured: map[string]string{"linux-arm64": "worker"}, repoRoot: dir},
		label:  ownLabel,
		trace:  func() *os.File { return nil },
	}), dir
}

func TestAMissingImageIsUnavailableUnlessPullingIsAllowed(t *testing.T) {
	d, dir := scriptedDocker(t, false)
	_, err := d.Create(t.Context(), Spec{})
	if !errors.Is(err, result.ErrUnavailable) || !strings.Contains(err.Error(), "set pull = true") {
		t.Errorf("got %v", err)
	}
	if calls, _ := os.ReadFile(dir + "/calls"); string(calls) != "image inspect app\n" {
		t.Errorf("the calls were:\n%s", calls)
	}
}

func TestALabIsCreatedWithItsMountsAndGetsTheWorkerOnce(t *testing.T) {
	d, dir := scriptedDocker(t, true)
	guest, err := d.Create(t.Context(), Spec{Lab: "db", Mounts: []Mount{{From: "/a,b", To: "/data"}}})
	if err != nil {
		t.Fatal(err)
	}
	if _, err := d.Command(t.Context(), guest, false); err != nil {
		t.Fatal(err)
	}
	want := regexp.MustCompile(`^image inspect app
pull app
image inspect app
create --name journey-\w+-db --label dev.journey.owner=\S+ --mount type=volume,target=/journey --mount type=bind,"source=/a,b",target=/data,readonly ` +
		`--memory 1g --entrypoint (/journey/journey-\w+) sha256:1 __guest hold serve
cp - c1:/
start c1
$`)
	calls, _ := os.ReadFile(dir + "/calls")
	match := want.FindStringSubmatch(string(calls))
	if match == nil {
		t.Fatalf("the calls were:\n%s", calls)
	}

	upload, _ := os.ReadFile(dir + "/upload.tar")
	archive := tar.NewReader(strings.NewReader(string(upload)))
	files := map[string]string{}
	for {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
			t.Fatal(err)
		}
		content, _ := io.ReadAll(archive)
		files["/"+header.Name] = string(content)
	}
	if files[match[1]] != workerContent || len(upload)%512 != 0 {
		t.Errorf("the upload of %d bytes holds %q", len(upload), files)
	}
}

// containerdEngine answers as Docker's containerd store does about an image for another processor.
const containerdEngine = `#!/bin/sh
cd "$(dirname "$0")"
case $* in
"image inspect app") echo '[{"Id":"sha256:index","Os":"","Architecture":"","Config":null}]' ;;
"image inspect --platform linux/arm64 sha256:index")
	echo '[{"Id":"sha256:manifest","Os":"linux","Architecture":"arm64","Config":{"Cmd":["serve"],"StopSignal":"SIGQUIT"}}]' ;;
image*) echo "does not provide the specified platform" >&2; exit 1 ;;
create*) echo "$*" >created; echo c1 ;;
esac
`

func TestAForeignImageIsAskedForByItsPlatform(t *testing.T) {
	d, dir := scriptedDocker(t, false)
	if err := os.WriteFile(dir+"/engine", []byte(containerdEngine), 0o755); err != nil {
		t.Fatal(err)
	}
	if _, err := d.Create(t.Context(), Spec{Lab: "db"}); err != nil {
		t.Fatal(err)
	}
	created, _ := os.ReadFile(dir + "/created")
	if !regexp.MustCompile(`--platform linux/arm64 .* sha256:index __guest hold --stop-signal=SIGQUIT serve`).Match(created) {
		t.Errorf("the call was: %s", created)
	}
}

func TestAStopSignalIsReadInEachSpelling(t *testing.T) {
	for text, want := range map[string]syscall.Signal{
		"3": 3, "quit": 3, "SIGQUIT": 3, "WINCH": syscall.SIGWINCH, "SIGRTMIN+3": 37, "RTMIN": 34, "RTMAX-1": 63, "nonsense": syscall.SIGTERM,
	} {
		if got := parseSignal(text); got != want {
			t.Errorf("%s is %d, want %d", text, got, want)
		}
	}
}

func TestTheUsersOwnVolumeAndStopSignalWin(t *testing.T) {
	d := &docker{label: ownLabel, config: DockerConfig{Options: []string{"-v", "/journey", "--stop-signal=USR1"}}}
	img := image{ID: "1", ManifestType: "oci"}
	img.Config.StopSignal = "QUIT"
	args := strings.Join(d.createArgs(Spec{}, img, &build{name: "j"}, shortcuts{}), " ")
	if strings.Contains(args, "type=volume") || !strings.Contains(args, "--network bridge") || !strings.HasSuffix(args, "hold --stop-signal=USR1") {
		t.Errorf("the arguments are %s", args)
	}
}

func TestJoiningANetworkIsNotCutShort(t *testing.T) {
	d, dir := scriptedDocker(t, false)
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	err := d.(Networker).Join(ctx, Guest{ID: "n1"}, Guest{ID: "c1"}, "box")
	if calls, _ := os.ReadFile(dir + "/calls"); err != nil || string(calls) != "network connect --alias box n1 c1\n" {
		t.Errorf("got %v, and the calls were:\n%s", err, calls)
	}
}
