package drivers_test

import (
	"strings"
	"testing"

	"github.com/journey/journey/internal/host/box"
	"github.com/journey/journey/internal/testkit"
)

// notesItsSignal is a lab's command that writes down the signal which ends it.
const notesItsSignal = `["sh", "-c", "for s in TERM USR1 WINCH; do trap \"echo $s >>/tmp/signal; exit\" $s; done; touch /tmp/up; while :; do sleep 9 & wait; done"]`

// usesAnImagesSettings is a journey for an image from imageWithSettings.
func usesAnImagesSettings(image string) string {
	return `steps = [{ type = "lab", lab = "server", action = "up", image = "` + image + `", publish = [80], command = ` + notesItsSignal + `, ready = "test -e /tmp/up" },
		{ type = "lab", lab = "server", action = "stop" },
		{ type = "lab", lab = "server", action = "start", save = { address = 'json.published["80"]' }, expect = 'json.published["80"] startsWith "127.0.0.1:"' },
		{ type = "shell", on = "server", run = 'cat /tmp/signal; echo "$JAVA_HOME,$OTHER,$HOME"', expect = 'stdout == "WINCH\n/opt/java,," + home + "\n"' },
		{ type = "service", on = "server", run = "exec httpd -f -h /etc", ready_url = "http://127.0.0.1/passwd" },
		{ type = "http_get", url = "http://{address}/passwd", expect = 'stdout startsWith "root:"' }]`
}

// imageWithSettings makes an image that has a stop signal and two variables. An import cannot set the signal.
func imageWithSettings(t *testing.T) string {
	t.Helper()
	name := "journey-test:" + box.NewID()
	id := docker(t, "create", "--stop-signal", "SIGWINCH", "--env", "JAVA_HOME=/opt/java", "--env", "OTHER=1", image(t), "true")
	defer docker(t, "rm", id)
	docker(t, "commit", id, name)
	t.Cleanup(func() { docker(t, "rmi", name) })
	return name
}

func TestALabGetsItsImagesStopSignalAndVariablesAndPublishesAPort(t *testing.T) {
	t.Parallel()
	made := imageWithSettings(t)
	w := on(t, "docker", testkit.New(t, journeys(map[string]string{
		"settings": usesAnImagesSettings(made),
		"folder":   `steps = [{ type = "lab", lab = "a", action = "up", driver = "local", publish = [80] }]`,
	})))
	w.Write(testkit.Files{"journey.toml": "[drivers]\nguest_env = [\"*HOME\"]\n" + w.Read("journey.toml")})
	o := w.Run("matrix", "--json", "--keep=never")
	wantRow(t, o, "settings", "pass")
	wantRow(t, o, "folder", "error", "cannot publish")
	w.wantNothingLeft()
}

func TestALimitThatTheEngineCannotSetComesWithTheWayOut(t *testing.T) {
	t.Parallel()
	w := on(t, "docker", testkit.New(t, journeys(map[string]string{"j": trivial})))
	// Linux lets nobody have this many open files.
	w.Write(testkit.Files{"journey.toml": strings.Replace(w.Read("journey.toml"), "options = [", `options = ["--ulimit", "nofile=4000000000", `, 1)})
	w.Run("j", "--driver", "docker").Want(1, "ERROR", `"--ulimit", "nofile=1024:1024"`)
	w.Run("j", "--driver", "podman").Want(2, `command = "podman"`)
	w.wantNothingLeft()
}

func TestAnAttachedGuestIsReachedAgainAfterTheProductRestartsIt(t *testing.T) {
	t.Parallel()
	name := stranger(t)
	p := testkit.New(t, journeys(map[string]string{"restarts": `steps = [
		{ type = "lab", lab = "theirs", action = "attach", target = "` + name + `" },
		{ type = "write_file", on = "theirs", path = "note", content = "kept" },
		{ type = "shell", run = "docker restart -t 0 ` + name + `" },
		{ id = "restarted", type = "shell", on = "theirs", run = "cat note; ls -d /journey* | wc -l", expect = 'stdout == "kept1\n"' },
		{ type = "shell", run = "docker kill ` + name + `" },
		{ id = "stopped", type = "shell", on = "theirs", run = "true" }]`}))
	p.Write(testkit.Files{"journey.toml": `pass_env = ["DOCKER_*"]`})
	row := wantRow(t, p.Run("restarts", "--json", "--keep=never").Want(1), "restarts", "error", "cannot be reached again", "is running")
	if len(row.Steps) != 6 || !row.Steps[3].OK {
		t.Errorf("the step after the restart did not pass: %s", said(row))
	}
	p.WantNothingLeft()
}

func TestAStepUsesTheUsersDockerContextOnlyIfItIsLetIn(t *testing.T) {
	t.Parallel()
	needDocker(t)
	home := t.TempDir()
	testkit.Shell(t, home, `export DOCKER_CONFIG=$PWD/.docker; unset DOCKER_HOST DOCKER_CONTEXT
		docker context create mine --docker "host=unix://$PWD/engine.sock"; docker context use mine`)
	p := testkit.New(t, nil)
	p.Env = append(p.Env, "HOME="+home, "DOCKER_CONFIG=")
	for config, want := range map[string]string{"": "default", `pass_env = ["DOCKER_CONFIG"]`: "mine"} {
		p.Write(testkit.Files{"journey.toml": config})
		p.Run("exec", "--", "docker", "context", "show").Want(0, want)
	}
}

func TestALoginIsCopiedForOneCommandOrIntoANamedBox(t *testing.T) {
	t.Parallel()
	const token = "tok-4f9a1c77e2"
	w := on(t, "docker", testkit.New(t, testkit.Files{"my login": token, "newer": "tok-second-77e2"}))
	show := []string{"--", "sh", "-c", "stat -c %a ~/.site/login; cat ~/.site/login"}
	wantMasked := func(args ...string) {
		t.Helper()
		o := w.Run(append(args, show...)...).Want(0, "600")
		if printed := o.Stdout + o.Stderr; strings.Contains(printed, token) {
			t.Errorf("the login was shown: %s", printed)
		}
	}
	wantMasked("exec", "--expect", token, "--copy", "my login:~/.site/login")
	w.wantNothingLeft()

	w.Run("up", "--driver", "docker", "--name", "ref", "--copy", "host:"+w.Dir+"/my login:~/.site/login").Want(0, "stays in the box")
	wantMasked("exec", "--expect", token, "--copy", "ref:~/.site/login:~/.site/")
	w.Run("exec", "--box", "ref", "--copy", "newer:~/.site/login", "--", "true").Want(0)
	w.Run(append([]string{"exec", "--box", "ref", "--expect", "tok-second"}, show...)...).Want(0, "600\n***")
	w.Run("snapshot", "without", "--box", "ref").Want(0, "leaves out the logins")
	w.Run("exec", "--copy", "ref:~/absent:x", "--", "true").Want(1, "is not there to copy")
	w.Run("down", "ref").Want(0)

	for value, want := range map[string]string{
		"newer": "takes FROM:TO", "newer:": "takes FROM:TO", "absent:x": "is not there to copy", "ref:x:y": `no box "ref"`,
	} {
		w.Run("exec", "--copy", value, "--", "true").Want(2, want)
	}
	w.Run("up", "--name", "never", "--copy", "newer:"+w.Dir+"/escaped").Want(1, "outside the box")
	w.wantNothingLeft()
	wantNowhere(t, token, w.Dir+"/.journey")
}
