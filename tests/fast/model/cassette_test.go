package model_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/journey/journey/internal/testkit"
)

const (
	realKey  = "sk-real-0123456789"
	secret   = "open-sesame-123"
	cassette = "e2e/cassettes/talk.toml"
)

// serveEcho starts a provider that needs realKey, and repeats it and the last message. It returns its URL and its count of requests.
func serveEcho(t *testing.T) (string, *atomic.Int64) {
	var requests atomic.Int64
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		requests.Add(1)
		var asked struct{ Messages []struct{ Content string } }
		err := json.NewDecoder(r.Body).Decode(&asked)
		if err != nil || r.URL.Path != "/api/v1/chat/completions" || r.Header.Get("Authorization") != "Bearer "+realKey {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		text, _ := json.Marshal(asked.Messages[len(asked.Messages)-1].Content + " by " + realKey)
		fmt.Fprintf(w, `{"choices": [{"message": {"content": %s}, "finish_reason": "stop"}]}`, text)
	}))
	t.Cleanup(server.Close)
	return server.URL + "/api/v1", &requests
}

// ask returns a step that sends a prompt with the key, and expects the answer to start as the expression says.
func ask(prompt, start string) string {
	return post("/v1/chat/completions", `{"model": "big", "messages": [`+user(prompt)+`]}`, "json.choices[0].message.content startsWith "+start) +
		`headers = { Authorization = "Bearer {key}" }` + "\n"
}

func TestACassetteIsRecordedOnlyOnDemandAndReplayedStrictly(t *testing.T) {
	t.Parallel()
	url, requests := serveEcho(t)
	keys := `cassette = "talk"` + "\n" + `scrub = [{ match = 'day \d+', with = "day N" }]` + "\nupstream = \"" + url + "\""
	first := ask("See {project}/a, port {port.late} and {{journey:home}} with {env.TOKEN}", `"See " + project + "/a, port " + string(ports.late) + " and {"`)
	second := ask("On day {day}", `"On day"`)
	p := testkit.New(t, testkit.Files{
		"journey.toml":        `secrets = ["TOKEN"]` + "\n" + `vars = { key = "none", day = 1 }`,
		"e2e/journeys/a.toml": journey(keys, first, second),
	})
	p.Env = []string{"TOKEN=" + secret}
	p.Run("a", "--update").Want(1, "there is no "+cassette, "--update-cassettes")
	if requests.Load() != 0 {
		t.Fatal("--update asked the upstream")
	}
	p.Run("a", "--update-cassettes", "--repeat", "2").Want(2, "pays for each run")
	p.Run("a", "--update-cassettes").Want(1, "got status 401 from its upstream", "was not written")
	if _, err := os.Stat(filepath.Join(p.Dir, cassette)); err == nil {
		t.Fatal("a row that failed wrote its cassette")
	}

	p.Run("a", "--update-cassettes", "--var", "key="+realKey).Want(0, "UPDATED", cassette)
	text := p.Read(cassette)
	for _, private := range []string{realKey, secret, p.Boxes} {
		if strings.Contains(text, private) {
			t.Errorf("the cassette holds %q:\n%s", private, text)
		}
	}
	if !strings.Contains(text, `"See {journey:project}/a, port {journey:port.late} and `) || !strings.Contains(text, `["On day N"]`) {
		t.Errorf("the cassette is:\n%s", text)
	}

	paid := requests.Load()
	p.Write(testkit.Files{
		cassette:                     "\ufeff" + strings.ReplaceAll(text, "\n", "\r\n"),
		"e2e/journeys/swapped.toml":  journey(keys, second, first),
		"e2e/journeys/short.toml":    journey(keys, first),
		"e2e/journeys/other.toml":    journey(keys, ask("By night", `"x"`)),
		"e2e/journeys/damaged.toml":  journey(`cassette = "damaged"`, second),
		"e2e/cassettes/damaged.toml": "[[turns]]\nrequest = { model = \"big\", messages = 1 }\nsya = \"a\"\n",
	})
	p.Run("matrix", "--var", "day=2").Want(1, "2 passed", "was never asked for turn 2 of 2",
		"not in its cassette", `request.user = ["By night"], and was ["See {journey:project}`, `cassettes/damaged.toml:3: unknown key "sya"`)
	if requests.Load() != paid {
		t.Error("a replay asked the upstream")
	}
	p.Run("a", "swapped", "--update-cassettes", "--var", "key="+realKey).Want(1, "give each row its own cassette")
}

func TestOnlyWhatCanBeReplayedIsRecorded(t *testing.T) {
	t.Parallel()
	url, requests := serveEcho(t)
	keys, hi := "cassette = 'talk'\nupstream = '"+url+"'", ask("Hi", `"Hi"`)
	const earlier = "# An earlier recording.\n"
	p := testkit.New(t, testkit.Files{
		"journey.toml":           "vars = { key = '" + realKey + "' }",
		cassette:                 earlier,
		"e2e/journeys/late.toml": journey(keys, hi, inCleanup(chat(400, user("Bye")))),
		"e2e/journeys/declared.toml": journey(keys, hi, shell("false"), "id = 'broken'\n",
			"[[declared]]\nsupport = 'partial'\nfails_at = 'broken'\nreason = 'it is not built yet'\n"),
	})
	p.Run("late", "--update-cassettes").Want(1, "got a request during cleanup")
	p.Run("declared", "--update-cassettes").Want(0, "was not written, since the row is declared to fail")
	if got := p.Read(cassette); got != earlier || requests.Load() != 2 {
		t.Errorf("after %d requests, the cassette is %q", requests.Load(), got)
	}
}

func TestACassetteTiesEachResultToItsCall(t *testing.T) {
	t.Parallel()
	url, _ := serveEcho(t)
	keys := "cassette = 'talk'\nupstream = '" + url + "'"
	// Calls b and c are alike. Each result is the id of a call, and then its text.
	answers := func(results ...string) string {
		call := func(id, tool string) string {
			return `{"id": "` + id + `", "function": {"name": "` + tool + `", "arguments": "{}"}}`
		}
		messages := user("Go") + `, {"role": "assistant", "tool_calls": [` + call("a", "f") + "," + call("b", "g") + "," + call("c", "g") + "]}"
		for _, result := range results {
			messages += `, {"role": "tool", "tool_call_id": "` + result[:1] + `", "content": "` + result[1:] + `"}`
		}
		return journey(keys, post("/v1/chat/completions", `{"model": "big", "messages": [`+messages+`]}`, "status == 200")+`headers = { Authorization = "Bearer `+realKey+`" }`+"\n")
	}
	p := testkit.New(t, testkit.Files{
		"e2e/journeys/a.toml":         answers("ax", "by", "cz"),
		"e2e/journeys/reordered.toml": answers("cy", "bz", "ax"),
		"e2e/journeys/swapped.toml":   answers("bx", "ay", "cz"),
	})
	p.Run("a", "--update-cassettes").Want(0)
	p.Run("matrix").Want(1, "2 passed", `request.tool_results = ["call 1: y"`)

	const numbers = "request.result_of = [1, 2, 2]\n"
	text := p.Read(cassette)
	p.Write(testkit.Files{cassette: strings.Replace(text, numbers, "", 1)})
	p.Run("matrix").Want(0, "3 passed")
	p.Write(testkit.Files{cassette: strings.Replace(text, numbers, "request.result_of = [1]\n", 1)})
	p.Run("a").Want(1, "talk.toml:7: result_of needs one number for each")
}

func TestACassetteComparesThePromptBeforeAPrefilledAnswer(t *testing.T) {
	t.Parallel()
	url, _ := serveEcho(t)
	asks := func(prompt string) string {
		body := `{"model": "big", "messages": [` + user(prompt) + `, {"role": "assistant", "content": "Yes,"}]}`
		return journey("cassette = 'talk'\nupstream = '"+url+"'",
			post("/v1/chat/completions", body, "status == 200")+`headers = { Authorization = "Bearer `+realKey+`" }`+"\n")
	}
	p := testkit.New(t, testkit.Files{"e2e/journeys/a.toml": asks("Hi"), "e2e/journeys/other.toml": asks("Bye")})
	p.Run("a", "--update-cassettes").Want(0)
	p.Run("matrix").Want(1, "1 passed", `request.user = ["Bye"], and was ["Hi"]`)
}

func TestAScrubMustLeaveSomethingToCompare(t *testing.T) {
	t.Parallel()
	scrubs := func(pattern string) testkit.Files {
		return testkit.Files{
			cassette:              "[[turns]]\nrequest = { model = 'big', messages = 1 }\nsay = 'a'\n",
			"e2e/journeys/a.toml": journey("cassette = 'talk'\nscrub = [{ match = '"+pattern+"', with = 'X' }]", shell("true")),
		}
	}
	p := testkit.New(t, scrubs(".+"))
	p.Run("check", "--strict").Want(2, "replaces any text", "[always-true]")
	p.Write(scrubs("Today is .+"))
	p.Run("check", "--strict").Want(0)
}

func TestAReplayMustKeepTheHistoryAndTheSystemPrompt(t *testing.T) {
	t.Parallel()
	url, _ := serveEcho(t)
	send := func(messages string) string {
		return post("/v1/chat/completions", `{"model": "big", "messages": [`+messages+`]}`, "status == 200") + `headers = { Authorization = "Bearer ` + realKey + `" }` + "\n"
	}
	const system = `{"role": "system", "content": "{rules}"}, `
	p := testkit.New(t, testkit.Files{
		"journey.toml": `vars = { rules = "Be brief", first = "Hi at 10" }`,
		"e2e/journeys/a.toml": journey("cassette = \"talk\"\nupstream = \""+url+"\"\nscrub = [{ match = '[0-9]+', with = 'N' }]",
			send(system+user("Hi at 10")), send(system+user("{first}")+`, {"role": "assistant", "content": "a"}, `+user("More"))),
	})
	p.Run("a", "--update-cassettes").Want(0)
	p.Run("a", "--var", "rules=Be kind").Want(0)
	p.Run("a", "--var", "first=Hi at 11").Want(0)
	p.Run("a", "--var", "first=Other").Want(1, "request.keeps_history = false")
	p.Run("a", "--var", "rules=").Want(1, "request.has_system = false")
}
