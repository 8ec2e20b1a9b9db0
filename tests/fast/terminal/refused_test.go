package terminal_test

import (
	"os"
	"strings"
	"testing"

	"github.com/journey/journey/internal/testkit"
)

func TestNothingIsCapturedAfterABadExitOrWithASecretInAnAttribute(t *testing.T) {
	t.Parallel()
	testkit.Need(t, "tmux", "setfattr")
	p := testkit.New(t, testkit.Files{
		"journey.toml":                 "secrets = ['TOKEN']",
		"e2e/scenarios/exits.toml":     strings.Replace(scenario("true", ""), "worked; read l", "worked; exit 3", 1),
		"e2e/scenarios/attribute.toml": scenario("mkdir d; setfattr -n user.note -v $TOKEN d", ""),
	})
	p.Env = append(p.Env, "TOKEN=hush-token")
	p.Run("capture-refresh", "--all").Want(3, "exited with code 3", "project/d holds the secret TOKEN")
	if left, _ := os.ReadDir(p.Dir + "/e2e/captures"); len(left) > 0 {
		t.Errorf("captures/ holds %v", left)
	}
}
