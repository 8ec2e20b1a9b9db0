package drivers_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/journey/journey/internal/host/box"
	"github.com/journey/journey/internal/testkit"
	"github.com/journey/journey/internal/testkit/guests"
)

const upServer = `{ type = "lab", lab = "server", action = "up", driver = "docker"`

// engineListing lists all that the engine holds.
func engineListing(t *testing.T) (lines []string) {
	t.Helper()
	for _, args := range [][]string{
		{"ps", "--all", "--format", "container {{.ID}} {{.Names}} {{.State}}"},
		{"volume", "ls", "--format", "volume {{.Name}}"},
		{"network", "ls", "--format", "network {{.ID}} {{.Name}}"},
		{"images", "--all", "--format", "image {{.ID}} {{.Repository}}:{{.Tag}}"},
	} {
		lines = append(lines, strings.Split(docker(t, args...), "\n")...)
	}
	slices.Sort(lines)
	return lines
}

func ownImage(t *testing.T, changes ...string) *guests.Image {
	t.Helper()
	made, err := guests.MakeImage(guests.ImageSpec{Changes: changes})
	must(t, err)
	t.Cleanup(func() { must(t, made.Remove()) })
	return made
}

// reserveEngine keeps other packages' tests off the engine until this one ends.
func reserveEngine(t *testing.T, own ...*guests.Image) {
	t.Helper()
	release, err := guests.ReserveEngine(append(own, shared.image)...)
	must(t, err)
	t.Cleanup(func() { must(t, release()) })
}

// stranger runs a container that is not journey's, under a name like those of its labs.
func stranger(t *testing.T) string {
	t.Helper()
	name := "journey-" + box.NewID() + "-server"
	docker(t, "run", "--detach", "--name", name, image(t), "sleep", "3000")
	t.Cleanup(func() { docker(t, "rm", "--force", name) })
	return name
}

// waiting is a journey that brings a lab up, says so in a file, and waits until that file goes.
func waiting(name string) string {
	return `steps = [` + upServer + ` },
		{ type = "shell", cwd = "{repo_root}", run = "touch ` + name + `; while test -e ` + name + `; do sleep 0.05; done", timeout = 600 },
		{ type = "shell", on = "server", argv = ["true"] }]`
}

// It is not parallel, since it compares all that the engine holds.
func TestLabsAlwaysGoAwayAndNothingElseDoes(t *testing.T) {
	w := on(t, "docker", testkit.New(t, nil))
	withVolume := ownImage(t, "VOLUME /data")
	reserveEngine(t, withVolume)
	w.Write(journeys(map[string]string{
		"ends-pass":     `steps = [` + upServer + `, image = "` + withVolume.Name + `" }]`,
		"ends-fail":     `steps = [` + upServer + ` }, { type = "shell", on = "server", run = "sleep 600 & exit 1" }]`,
		"ends-unready":  `steps = [` + upServer + `, ready = "echo not yet; false", timeout = 1 }]`,
		"ends-unmade":   `steps = [` + upServer + `, mounts = [{ from = "{tmp}/nothing", to = "/x" }] }]`,
		"ends-no-image": `steps = [` + upServer + `, image = "journey-test:absent" }]`,
		"ends-timeout":  "timeout = 3\n" + `steps = [` + upServer + ` }, { type = "shell", on = "server", run = "sleep 600" }]`,
		"interrupted":   waiting("interrupted"), "terminated": waiting("terminated"), "killed": waiting("killed"), "alive": waiting("alive"),
		"unrelated": `steps = [{ type = "shell", argv = ["true"] }]`,
	}))
	stranger(t)
	w.Run("gc").Want(0) // what an earlier, killed test run left would go between the two listings
	before := engineListing(t)

	runs := map[string]*testkit.Running{}
	for _, name := range []string{"interrupted", "terminated", "killed", "alive"} {
		runs[name] = w.Start(name)
	}
	o := w.Run("matrix", "--journey", "ends-*", "--json", "--keep=never").Want(1)
	wantRow(t, o, "ends-pass", "pass")
	wantRow(t, o, "ends-fail", "fail")
	wantRow(t, o, "ends-unready", "fail", "timed out")
	wantRow(t, o, "ends-unmade", "error", "nothing")
	wantRow(t, o, "ends-no-image", "tier-unavailable", "docker pull journey-test:absent")
	wantRow(t, o, "ends-timeout", "fail")

	for name := range runs {
		testkit.Eventually(t, name+" has its lab", func() bool { return w.has(name) })
	}
	for name, signal := range map[string]syscall.Signal{"interrupted": syscall.SIGINT, "terminated": syscall.SIGTERM} {
		must(t, runs[name].Process.Signal(signal))
		runs[name].Wait().Want(128 + int(signal))
	}
	must(t, runs["killed"].Process.Kill())
	runs["killed"].Wait()
	if left := w.containers(); len(left) != 2 {
		t.Fatalf("want the killed run's lab and the live one's, got %q", left)
	}
	w.Run("unrelated").Want(0)
	if left := w.containers(); len(left) != 1 {
		t.Fatalf("want only the live run's lab, got %q", left)
	}
	must(t, os.Remove(filepath.Join(w.Dir, "alive")))
	runs["alive"].Wait().Want(0)

	if after := engineListing(t); !slices.Equal(before, after) {
		t.Errorf("before:\n%s\nafter:\n%s", strings.Join(before, "\n"), strings.Join(after, "\n"))
	}
}

// It is not parallel, since any other run would sweep what it leaves.
func TestAFailedRemovalIsAnErrorBesideTheFailureAndTheNextRunRetries(t *testing.T) {
	w := on(t, "docker", testkit.New(t, journeys(map[string]string{
		"fails":     `steps = [` + upServer + ` }, { id = "original", type = "shell", argv = ["false"] }]`,
		"unrelated": `steps = [{ type = "shell", argv = ["true"] }]`,
	})))
	reserveEngine(t)
	w.Write(testkit.Files{"stuck": "", "engine": "#!/bin/sh\nif [ \"$1\" = rm ] && [ -e stuck ]; then echo device is busy >&2; exit 1; fi\nexec docker \"$@\"\n"})
	w.configure(fmt.Sprintf("command = %q\n", filepath.Join(w.Dir, "engine")))

	o := w.Run("fails", "--json", "--keep=never").Want(1)
	left := w.containers()
	if len(left) != 1 {
		t.Fatalf("containers: %q", left)
	}
	wantRow(t, o, "fails", "error", "original", left[0]+" is left", "device is busy")
	must(t, os.Remove(filepath.Join(w.Dir, "stuck")))
	w.Run("unrelated").Want(0)
	w.wantNothingLeft()
}

func TestALabHasOnlyWhatItWasGiven(t *testing.T) {
	t.Parallel()
	w := on(t, "docker", testkit.New(t, testkit.Files{"in, \"put\"/a": "read me", "out/.keep": ""}))
	w.Write(journeys(map[string]string{
		"mounts": `steps = [` + upServer + `, mounts = [{ from = 'in, "put"', to = "/in" }, { from = "out", to = "/out", writable = true }], ready = "test -e {stage}/journey.toml", timeout = 100 },
			{ type = "shell", on = "server", run = "cp /in/a /out/b; touch /in/new", expect_returncode = 1, expect = 'stderr contains "Read-only"' },
			{ type = "lab", lab = "server", action = "status", save = { id = "json.id" } },
			{ type = "shell", argv = ["docker", "inspect", "{id}"], expect = ['!json[0].HostConfig.Privileged', 'count(json[0].Mounts, .Type == "bind" && !(.Destination startsWith "/journey/journey-" && !.RW)) == 2', 'len(json[0].NetworkSettings.Networks) == 1', '!("bridge" in json[0].NetworkSettings.Networks)'] },
			{ type = "shell", on = "server", run = "mkdir good bad; ln -s a good/l; ln -s /etc bad/l" },
			{ type = "copy", from = "server:good", to = "good" },
			{ type = "copy", from = "server:bad", to = "bad", expect_returncode = 1, expect = 'stderr contains "leads out" && !exists("bad")' }]`,
		"no-command": `steps = [` + upServer + `, command = ["{stage}/server"] }]`,
	}))
	w.Write(testkit.Files{"journey.toml": "pass_env = [\"DOCKER_*\"]\ncli = { argv = [\"true\"], build = [\"cp\", \"journey.toml\", \"{stage}\"] }\n" + w.Read("journey.toml")})
	o := w.Run("matrix", "--json", "--keep=never")
	wantRow(t, o, "mounts", "pass")
	wantRow(t, o, "no-command", "error", "is not in its image")
	if w.Read("out/b") != "read me" {
		t.Error("the writable mount was not written")
	}
	w.wantNothingLeft()
}

func TestEachRowReachesItsOwnLabByNameAndALabRunsItsImagesCommand(t *testing.T) {
	t.Parallel()
	needDocker(t)
	serves := ownImage(t, `CMD ["httpd", "-f", "-h", "/tmp"]`).Name
	w := on(t, "docker", testkit.New(t, journeys(map[string]string{
		"pair": `matrix = { side = ["left", "right"] }
			steps = [{ type = "lab", lab = "server", action = "up", image = "` + serves + `", ready = "nc 127.0.0.1 80 </dev/null" },
			{ type = "write_file", on = "server", path = "/tmp/index.html", content = "{side}" },
			{ type = "shell", run = "test ! -e /tmp/mark; touch /tmp/mark" },
			{ type = "http_get", url = "http://server/", expect = "stdout == side" }]`,
	})))
	if doc := w.Run("pair", "--driver", "docker", "-j", "2", "--json", "--keep=never").Want(0).Report(); doc.PassCount != 2 {
		t.Errorf("%d rows passed", doc.PassCount)
	}
	w.wantNothingLeft()
}

func TestAttachReachesAGuestAsItsUserAndLeavesItAsItWas(t *testing.T) {
	t.Parallel()
	name := stranger(t)
	attach := `{ type = "lab", lab = "theirs", action = "attach", driver = "docker", target = "` + name + `", user = "` + guests.User + `" }`
	p := testkit.New(t, journeys(map[string]string{
		"works": `steps = [` + attach + `,
			{ type = "write_file", path = "gift", content = "hello" },
			{ type = "copy", from = "{project}/gift", to = "theirs:~/gift" },
			{ type = "write_file", path = "login", content = "tok-4f9a1c77e2" },
			{ type = "copy", from = "{project}/login", to = "theirs:~/login", sensitive = true },
			{ type = "shell", on = "theirs", run = "test -s ~/login" },
			{ type = "shell", on = "theirs", run = "id -un; pwd; cat ~/gift", expect = 'stdout == "tester\n/home/tester\nhello"' },
			{ type = "lab", lab = "theirs", action = "down" }]`,
		"never-stops": `steps = [` + attach + `, { type = "lab", lab = "theirs", action = "stop" }]`,
		"absent":      `steps = [{ type = "lab", lab = "a", action = "attach", driver = "docker", target = "` + name + `-not" }]`,
	}))
	o := p.Run("matrix", "--json", "--keep=never").Want(1)
	wantRow(t, o, "works", "pass")
	wantRow(t, o, "never-stops", "error", "attached")
	wantRow(t, o, "absent", "error", "is running")
	if got := docker(t, "exec", name, "sh", "-c", "stat -c %U /home/tester/*; echo /journey*"); got != "tester\n/journey*" {
		t.Errorf("the container holds %q", got)
	}
	p.WantNothingLeft()
}

func TestTheLabsExampleRunsAsItsReadmeSays(t *testing.T) {
	t.Parallel()
	needDocker(t)
	p, name := testkit.Example(t, "labs"), "journey-test:"+box.NewID()
	if out, err := exec.Command(filepath.Join(p.Dir, "make-image.sh"), name).CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	t.Cleanup(func() { docker(t, "rmi", name) }) // which fails if a container is left
	p.Env = append(p.Env, "JOURNEY_DOCKER_IMAGE="+name)
	t.Cleanup(func() { p.Run("down", "--all") })

	p.Run("up", "--driver", "docker", "--name", "ref").Want(0)
	p.Run("exec", "--box", "ref", "--", "sh", "-c", "echo alice:correct-horse-42 >~/.site-login").Want(0)
	p.Run("server-restart").Want(0, "PASS")
	p.Run("attach", "--var", "image="+name).Want(0, "PASS")
	wantNowhere(t, "alice:correct-horse-42", filepath.Join(p.Dir, ".journey/runs"))

	p.Write(journeys(map[string]string{
		"write":  `steps = [{ type = "copy", from = "../site", to = "ref:~/site" }]`,
		"on":     `steps = [{ type = "copy", on = "ref", from = "../site", to = "~/site" }]`,
		"sync":   `steps = [{ type = "sync", on = "ref" }]`,
		"remove": `steps = [{ type = "lab", lab = "ref", action = "down" }]`,
	}))
	o := p.Run("write", "on", "sync", "remove", "--json", "--keep=never").Want(1)
	for _, name := range []string{"write", "on", "sync"} {
		wantRow(t, o, name, "error", "only ever reads")
	}
	wantRow(t, o, "remove", "error", "no lab")
	p.Run("gc").Want(0)
	p.Run("exec", "--box", "ref", "--", "sh", "-c", "test ! -e ~/site && cat ~/.site-login").Want(0, "alice")
	if left := strings.Fields(docker(t, "ps", "--all", "--quiet", "--filter", "ancestor="+name)); len(left) != 1 {
		t.Errorf("want only the reference lab, got %q", left)
	}
	p.Run("down", "--box", "ref").Want(0)
	p.WantNothingLeft()
}

func TestALocalLabStopsAndStartsAndSharesTheRowsPortsAndEnvironment(t *testing.T) {
	t.Parallel()
	const lab = `{ type = "lab", lab = "peer", action = `
	const serves = `type = "service", on = "peer", run = 'echo $$ >pid; echo "$WORD" {port} >said; echo up; exec sleep 600', ready_log = "up" }`
	p := testkit.New(t, journeys(map[string]string{
		"restarts": `env.WORD = "hi"
			steps = [` + lab + `"up" }, { ` + serves + `,
			{ type = "shell", on = "peer", run = "kill -0 $(cat pid); cat pid", save = { first = "trim(stdout)" } },
			` + lab + `"stop" }, { type = "shell", run = "kill -0 {first}", expect_returncode = 1 },
			` + lab + `"start" }, { ` + serves + `,
			{ type = "copy", from = "peer:{project}/said", expect = 'read("said") == "hi " + string(port) + "\n"' },
			{ id = "api", type = "mock", on = "peer", routes = [{ path = "/" }] }, { type = "http_get", url = "http://127.0.0.1:{port.api}/" }]`,
		"stopped":  `steps = [` + lab + `"up" }, ` + lab + `"stop" }, { type = "shell", on = "peer", argv = ["true"] }]`,
		"twice":    `steps = [` + lab + `"up" }, ` + lab + `"up" }]`,
		"mistyped": `steps = [` + lab + `"up" }, { type = "lab", lab = "pear", action = "down" }]`,
		"never-up": `steps = [` + lab + `"up" }, { type = "shell", run = "false" }, { type = "lab", lab = "peer2", action = "up" }]
			cleanup = [{ type = "lab", lab = "peer2", action = "down" }]`,
		"unready": `steps = [` + lab + `"up", ready = "echo not yet; exit 3", timeout = 5 }]` + "\n" + `cleanup = [` + lab + `"down" }]`,
	}))
	o := p.Run("matrix", "--json", "--keep=never").Want(1)
	wantRow(t, o, "restarts", "pass")
	wantRow(t, o, "stopped", "error", "is stopped")
	wantRow(t, o, "twice", "error", "up already")
	wantRow(t, o, "mistyped", "error", `did you mean "peer"`)
	wantRow(t, o, "never-up", "fail")
	wantRow(t, o, "unready", "fail", "never ready: it exited 3\nnot yet")
	p.WantNothingLeft()
}
