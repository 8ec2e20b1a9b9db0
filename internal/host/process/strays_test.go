package process

import (
	"bufio"
	"crypto/rand"
	"os/exec"
	"testing"
)

func TestAnOrphanThatADyingProcessStartsIsEndedToo(t *testing.T) {
	entry := BoxVariable + "=" + rand.Text()
	cmd := exec.Command("sh", "-c", `trap '(sleep 60 &); exit' TERM; echo ready; read -r never`)
	cmd.Env = append(cmd.Environ(), entry)
	if _, err := cmd.StdinPipe(); err != nil {
		t.Fatal(err)
	}
	stdout, err := cmd.StdoutPipe()
	if err != nil {
		t.Fatal(err)
	}
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	if _, err := bufio.NewReader(stdout).ReadString('\n'); err != nil {
		t.Fatal(err)
	}

	EndWithEnv(entry)
	left := treesOf(withEnv(entry))
	EndRecorded(left)
	_ = cmd.Wait() // its status is that of the interrupted read
	if len(left) > 0 {
		t.Errorf("left: %v", left)
	}
}
