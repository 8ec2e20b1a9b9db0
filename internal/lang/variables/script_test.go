package variables

import (
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/journey/journey/internal/testkit"
)

// contexts are scripts with what they must print, where § is the value. p prints each argument in <>.
var contexts = []struct {
	script, want string
	bashOnly     bool
}{
	{script: `p {v} a{v}b {v}{v}`, want: "<§><a§b><§§>"},
	{script: `p "{v}" "a {v} b" '{v}' 'a {v} b'`, want: "<§><a § b><§><a § b>"},
	{script: `x=1; p $x{v} "$x{v}" "$x{v}z" "\${{v}}"`, want: "<1§><1§><1§z><${{v}}>"},
	{script: `p \{v} "\{v}" '\{v}' \\{v} "\\{v}"`, want: `<§><\§><\§><\§><\§>`},
	{script: `x={v}; export y={v}; p "$x" "$y"`, want: "<§><§>"},
	{script: `p "$(p {v} "{v}" '{v}')"`, want: "<<§><§><§>>"},
	{script: "x=`p {v} \"{v}\" '{v}'`; p \"$x\"", want: "<<§><§><§>>"},
	{script: "p \"`p {v} '{v}'`\"", want: "<<§><§>>"},
	{script: "p \"`p \\\"a {v}\\\"`\"", want: "<<a §>>"},
	{script: "x=`y=\\`p {v} \"{v}\"\\`; p \"$y\"`; p \"$x\"", want: "<<<§><§>>>"},
	{script: `p ${u:-{v}} ${u:-"{v}"} ${u:-'{v}'}`, want: "<§><§><§>"},
	{script: `p "${u:-{v}}" "${u:-"{v}"}" "${u:-'{v}'}" "${u:-$(p {v})}"`, want: "<§><§><'§'><<§>>"},
	{script: `x=a{v}z; p "${x#a{v}}" "${x%"{v}"z}" "${x%'{v}'z}" ${x##a{v}}`, want: "<z><a><a><z>"},
	{script: `x=zzz; p "${x#z{v}z}" "${u:-${x#z{v}z}}" | tr -d z`, want: "<><>"},
	{script: `case x{v} in x{v}y) p no;; x{v}) p yes;; esac; case other in {v}) p no;; esac`, want: "<yes>"},
	{script: "p a # {v}\n# it's {v}\np b", want: "<a><b>"},
	{script: `f() { for x in {v} b; do p "$x"; done; }; f`, want: "<§><b>"},
	{script: "x=1; cat <<EOF\n{v}\n'{v}' \"{v}\" $x{v} \\{v}\nE{v}F\nEOF\np end", want: "§\n'§' \"§\" 1§ \\§\nE§F\n<end>"},
	{script: "cat <<EOF\n$(p {v} \"{v}\" '{v}') `p {v}` ${u:-{v}}\nEOF", want: "<§><§><§> <§> §\n"},
	{script: "cat <<'EOF'\n{v}\n$x `a` \\ \\{v} \\\nE{v}F\nEOF\np end", want: "§\n$x `a` \\ \\§ \\\nE§F\n<end>"},
	{script: "cat <<-\"EOF\"\n\t{v}\n\t$x\n\tEOF\ncat <<-EOF\n\t{v}\n\tEOF", want: "§\n$x\n§\n"},
	{script: "cat <<\\A; cat <<'E O'; p {v}\n\n\\a{v}\nA\n{v}$\nE O\n", want: "\n\\a§\n§$\n<§>"},
	{script: "x=$(cat <<'EOF'\n{v})\n.\nEOF\n); p \"$x\"", want: "<§)\n.>"},
	{script: "p \"$(cat <<EOF\n{v}\n.\nEOF\n)\"", want: "<§\n.>"},
	{script: `p $(( $(p {v} | wc -c) > 1 ))`, want: "<1>"},
	{script: `p $'\t{v}\t' $"{v}" {a,{v}x}`, want: "<\t§\t><§><a><§x>", bashOnly: true},
	{script: `a=({v} "{v}" [5]={v}); declare b={v}; p "${a[@]}" "$b"; cat <<<{v}; cat <(p {v})`, want: "<§><§><§><§>§\n<§>", bashOnly: true},
	{script: `x=Q{v}; [[ $x == Q{v} && $x =~ Q{v}$ && ! Qother =~ Q{v}$ && Qother != Q{v} ]] && p yes`, want: "<yes>", bashOnly: true},
	{script: `x=Q{v}Q; p "${x/Q{v}/{v}-}" "${x//Q/{v}}"`, want: "<§-Q><§§§>", bashOnly: true},
	{script: `x=Q{v}; [[ $x == @(a|Q{v}) && Qother != @(a|Q{v}) ]] && p yes`, want: "<yes>", bashOnly: true},
}

// syntaxPieces are what values are made of. None can do harm if it does run.
var syntaxPieces = []string{
	"'", `"`, `\`, "`", "$", "\n", "\t", " ", "\r", "EOF", "\nEOF\n", "O", "END_1", "A", "$(echo ran)", "`echo ran`", "$x", "${x}", ";", "&", "|",
	"*", "?", "[a-z]", "~", "#", "!", "(", ")", "{", "}", "{v}", "{a,b}", "=", "-n", "/", ",", "%s", "é", "\xff", "\x01", "\x7f", "a", "7", "\\\n",
}

func runScript(t *testing.T, shell, script string) (string, error) {
	t.Helper()
	cmd := exec.Command(shell, "-ec", `p() { printf '<%s>' "$@"; }`+"\n"+script)
	cmd.Dir, cmd.Env = t.TempDir(), []string{"PATH=" + os.Getenv("PATH"), "LANG=C.UTF-8", "HOME=/home"}
	// A glob that got loose must have something to match.
	if err := os.WriteFile(filepath.Join(cmd.Dir, "f"), nil, 0o600); err != nil {
		t.Fatal(err)
	}
	out, err := cmd.CombinedOutput()
	return string(out), err
}

func TestAValueIsOnePieceOfDataEverywhereInAScript(t *testing.T) {
	testkit.Need(t, "dash", "bash")
	random := rand.New(rand.NewPCG(1, 2))
	samples := []string{"", "plain", "EOF", "O", "*", "a b", "it's", strings.Join(syntaxPieces, "")}
	for range soak(10) {
		value := ""
		for range 1 + random.IntN(5) {
			value += syntaxPieces[random.IntN(len(syntaxPieces))]
		}
		samples = append(samples, value)
	}
	// On some systems sh is bash.
	for _, run := range []struct{ shell, program string }{{"sh", "dash"}, {"sh", "bash"}, {"bash", "bash"}} {
		for _, value := range samples {
			s := scopeOf(map[string]any{"v": value})
			var scripts, wants []string
			for _, c := range contexts {
				if c.bashOnly && run.shell != "bash" {
					continue
				}
				script, err := s.Script(c.script, run.shell)
				if err != nil {
					t.Fatalf("%s: %v", c.script, err)
				}
				scripts, wants = append(scripts, script), append(wants, strings.ReplaceAll(c.want, "§", value))
			}
			if got, err := runScript(t, run.program, strings.Join(scripts, "\n")); got == strings.Join(wants, "") && err == nil {
				continue
			}
			t.Errorf("%v, value %q", run, value)
			for i, script := range scripts {
				if got, err := runScript(t, run.program, script); got != wants[i] || err != nil {
					t.Errorf("script %q\n got %q, %v\nwant %q", script, got, err, wants[i])
				}
			}
			break
		}
	}
}

// soak returns count, or a hundred times that with JOURNEY_SOAK set.
func soak(count int) int {
	if os.Getenv("JOURNEY_SOAK") != "" {
		return 100 * count
	}
	return count
}

func TestArithmeticTakesOnlyIntegers(t *testing.T) {
	testkit.Need(t, "dash", "bash")
	for _, c := range []struct {
		shell, script string
		value         any
		want          string
	}{
		{"dash", `x=5; p $(({v} + 1)) "$((x-{v}))" $((${u:-{v}}))`, int64(-2), "<-1><7><-2>"},
		{"dash", "cat <<EOF\n$(({v}))\nEOF", "010", "10\n"},
		{"bash", `(( x = {v} * 2 )); p $x $[{v}]`, int64(2), "<4><2>"},
		{"bash", `for ((i = 0; i < {v}; i++)); do p $i; done`, int64(2), "<0><1>"},
		{"bash", `[[ {v} -eq 2 && 3 -gt "{v}" ]] && p yes`, "2", "<yes>"},
		{"bash", `a=(x y z); p ${a[{v}]}`, int64(-1), "<z>"},
		{"bash", `a[{v}]=x; p ${!a[@]}`, int64(2), "<2>"},
		{"bash", `a=([{v}]=x); p ${!a[@]}`, int64(2), "<2>"},
		{"bash", `s=abcd; p ${s:{v}} ${s:0:{v}}`, int64(-1), "<d><abc>"},
		{"bash", `x=1; let y=x-{v} "z = x-{v}"; p $y $z`, int64(-2), "<3><3>"},
		{"bash", `declare -i x={v}; p $x`, int64(2), "<2>"},
	} {
		script, err := scopeOf(map[string]any{"v": c.value}).Script(c.script, c.shell)
		if got, runErr := runScript(t, c.shell, script); got != c.want || err != nil || runErr != nil {
			t.Errorf("%s became %q, %v, and printed %q", c.script, script, err, got)
		}
		for _, value := range []any{"x[$(echo ran)]", "1+1", "", 1.5, "3\n"} {
			if _, err := scopeOf(map[string]any{"v": value}).Script(c.script, c.shell); err == nil || !strings.Contains(err.Error(), "must be an integer") {
				t.Errorf("%s with %q: %v", c.script, value, err)
			}
		}
	}
	for _, script := range []string{"let x={v}", "[[ 1 -eq {v} ]]"} {
		if _, err := scopeOf(map[string]any{"v": "x"}).Script(script, "sh"); err == nil {
			t.Errorf("%s took text, though sh may be bash", script)
		}
	}
}

func TestAScriptStaysReadable(t *testing.T) {
	for script, want := range map[string]string{
		`cd {home} && echo "{home}/a" '{home}' {1..{count}} # {unsaved}`: `cd '/h' && echo "/h/a" '/h' {1..3} # {unsaved}`,
		"cat <<'EOF'\n{home}\nEOF":                                       "cat <<'EOF'\n/h\nEOF",
	} {
		if got, err := sample().Script(script, "bash"); got != want || err != nil {
			t.Errorf("got %q, %v; want %q", got, err, want)
		}
	}
	if _, err := scopeOf(map[string]any{"v": "a\x00"}).Script("echo {v}", ""); err == nil {
		t.Error("a NUL went into a script")
	}
}
