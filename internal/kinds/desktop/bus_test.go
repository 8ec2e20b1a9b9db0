package desktop

import "testing"

func TestAServiceFileQuotesItsProgramAsTheBusReadsIt(t *testing.T) {
	for program, command := range map[string]string{
		"/my tools/dunst": `'/my tools/dunst'`,
		"/o'brien/dunst":  `'/o'\\''brien/dunst'`,
	} {
		want := "[D-BUS Service]\nName=a.b\nExec=" + command + "\n"
		if got := string(serviceFile("a.b", program)); got != want {
			t.Errorf("%s: got %q, want %q", program, got, want)
		}
	}
}
