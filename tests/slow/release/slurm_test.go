//go:build slow

package release_test

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/journey/journey/internal/testkit"
)

func freePort(t *testing.T) int {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	return listener.Addr().(*net.TCPAddr).Port
}

func daemon(t *testing.T, argv ...string) {
	cmd := exec.Command(argv[0], argv[1:]...)
	var log strings.Builder
	cmd.Stdout, cmd.Stderr, cmd.WaitDelay = &log, &log, testkit.Patience
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if _, _ = cmd.Process.Signal(syscall.SIGTERM), cmd.Wait(); t.Failed() {
			t.Logf("%s:\n%s", argv[0], &log)
		}
	})
}

// startSlurm starts a cluster of one node on loopback, with a key of its own, and gives its configuration file.
func startSlurm(t *testing.T) string {
	testkit.Need(t, "munged", "slurmctld", "slurmd", "sbatch", "sinfo")
	me, err := user.Current()
	if err != nil {
		t.Fatal(err)
	}
	dir := t.TempDir()
	testkit.Shell(t, dir, "head -c 128 /dev/urandom >key; chmod 600 key; mkdir state spool")
	daemon(t, "munged", "--foreground", "--force", "--key-file="+dir+"/key", "--socket="+dir+"/m", "--pid-file="+dir+"/m.pid", "--seed-file="+dir+"/seed")
	testkit.Eventually(t, "munged listens", func() bool { _, err := os.Stat(dir + "/m"); return err == nil })
	config := filepath.Join(dir, "slurm.conf")
	text := fmt.Sprintf(`ClusterName=test
SlurmctldHost=localhost(127.0.0.1)
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmctldPort=%d
SlurmdPort=%d
SlurmUser=%[3]s
SlurmdUser=%[3]s
AuthInfo=socket=%[4]s/m
StateSaveLocation=%[4]s/state
SlurmdSpoolDir=%[4]s/spool
SlurmctldPidFile=%[4]s/ctld.pid
SlurmdPidFile=%[4]s/d.pid
MessageTimeout=100
MailProg=/bin/true
MpiDefault=none
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=batch_sched_delay=0,sched_interval=1
SlurmdParameters=config_overrides
ReturnToService=2
NodeName=localhost NodeAddr=127.0.0.1 CPUs=3
PartitionName=all Nodes=localhost Default=YES State=UP
`, freePort(t), freePort(t), me.Username, dir)
	if err := os.WriteFile(config, []byte(text), 0o644); err != nil {
		t.Fatal(err)
	}
	daemon(t, "slurmctld", "-D", "-f", config)
	daemon(t, "slurmd", "-D", "-N", "localhost", "-f", config)
	testkit.Eventually(t, "the node is idle", func() bool {
		state, _ := exec.Command("env", "SLURM_CONF="+config, "sinfo", "--noheader", "--format=%t").Output()
		return string(state) == "idle\n"
	})
	return config
}

func TestASlurmArrayRunsTheShardsThatReportMerges(t *testing.T) {
	t.Parallel()
	testkit.Need(t, "git")
	p, config := testkit.Example(t, "git"), startSlurm(t)
	testkit.Shell(t, p.Dir, `mkdir bin; ln -s "$1" bin/journey
		PATH="$PWD/bin:$PATH" JOURNEY_BOXES="$2" JOURNEY_CACHE="$PWD/cache" SLURM_CONF="$3" timeout 300 sbatch --wait "$4" || { cat shard-*.log; exit 1; }`,
		testkit.StaticBinary(t), p.Boxes, config, filepath.Join(testkit.Root(t), "examples/ci/slurm.sh"))
	p.Run("report", "shards/0.json", "shards/1.json", "shards/2.json").Want(0, "29 passed")
	p.Run("report", "shards/0.json", "shards/2.json").Want(2, "2")
	p.WantNothingLeft()
}
