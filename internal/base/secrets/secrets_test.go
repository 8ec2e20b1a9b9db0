package secrets

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"errors"
	"io"
	"math/rand/v2"
	"net/url"
	"reflect"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"testing"
	"testing/iotest"
)

const token = `s3/cr+t "é😀" <&>%25\'?>>~`

func setOf(secrets ...string) *Set {
	s := NewSet()
	for _, secret := range secrets {
		s.Add("TOKEN", secret)
	}
	return s
}

func inJSON(text string) string {
	quoted, _ := json.Marshal(text)
	return string(quoted[1 : len(quoted)-1])
}

func encodings() []string {
	return []string{
		token, url.QueryEscape(token), url.PathEscape(token), strings.ToLower(url.QueryEscape(token)), url.QueryEscape(url.PathEscape(token)),
		inJSON(token), inJSON(inJSON(token)), `s3\/cr+t \"\u00e9\ud83d\ude00\" <&>%25\\'?>>~`,
		strings.Trim(strconv.Quote(token), `"`), regexp.QuoteMeta(token), strings.ReplaceAll(token, "'", `'\''`),
		base64.StdEncoding.EncodeToString([]byte(token)), base64.URLEncoding.EncodeToString([]byte(token)),
		url.QueryEscape(base64.StdEncoding.EncodeToString([]byte(token))), token[:9] + "\r\n" + token[9:],
	}
}

func TestEveryEncodingIsMaskedHoweverItIsSplit(t *testing.T) {
	s := setOf(token)
	for _, encoded := range encodings() {
		text, want := "a "+encoded+" s3", "a *** s3"
		if got := s.Mask(text); got != want || len(encoded) > s.Longest() {
			t.Errorf("%s became %s", text, got)
		}
		for cut := range len(text) {
			if got := written(s, text[:cut], text[cut:]); got != want {
				t.Fatalf("%q then %q became %q", text[:cut], text[cut:], got)
			}
		}
		if name, found, err := s.Find(iotest.OneByteReader(strings.NewReader(encoded))); name != "TOKEN" || !found || err != nil {
			t.Errorf("finding %s: %q, %v, %v", encoded, name, found, err)
		}
	}
}

func written(s *Set, pieces ...string) string {
	var out bytes.Buffer
	w := s.Writer(&out)
	for _, piece := range pieces {
		_, _ = io.WriteString(w, piece) // a buffer takes all
	}
	w.Close()
	return out.String()
}

func TestBase64IsMaskedAtEveryAlignmentAndAcrossLines(t *testing.T) {
	for _, alphabet := range []*base64.Encoding{base64.StdEncoding, base64.RawURLEncoding} {
		for before := range 60 {
			text := alphabet.EncodeToString([]byte(strings.Repeat("u", before) + token + strings.Repeat("\n", 40)))
			text = text[:76] + "\n" + text[76:]
			got := setOf(token).Mask(text)
			// At each end, one character also holds bits of the neighbour.
			if hidden := len(text) - len(got) + len(Hidden); hidden < len(token)*4/3-2 {
				t.Errorf("after %d bytes, %s became %s", before, text, got)
			}
		}
	}
}

func TestMasking(t *testing.T) {
	const line1, line2 = "b3BlbnNzaC1rZXktdjEAAAAA", "QyNTUxOQAAACDq8mZ0aXZlcw"
	const key = "-----BEGIN KEY-----\n" + line1 + "\n" + line2 + "\n"
	for _, c := range []struct {
		set        *Set
		text, want string
	}{
		{nil, "text", "text"},
		{setOf("", " \n"), "a \n b", "a \n b"},
		{setOf("abcd", "cdef"), "-abcdef-abcd-abc", "-***-***-abc"},
		{setOf("abc", "abcdef"), "abcdef abcde", "*** ***de"},
		{setOf("hunter2\n"), "(hunter2)", "(***)"},
		{setOf(key), strings.ReplaceAll(key, "\n", "\r\n"), "***\r\n"},
		{setOf(key), "> " + line1 + "\n> " + line2, "> ***\n> ***"},
		{setOf("\xff\xfebinary"), "\xff\xfebinary", "***"},
		{FromValues(setOf("first", "second").Values()), "first second", "*** ***"},
	} {
		if got := c.set.Mask(c.text); got != c.want {
			t.Errorf("%q became %q, want %q", c.text, got, c.want)
		}
	}
}

func TestOutputThatBreaksOffInASecret(t *testing.T) {
	s := setOf("postgres://ann:hunter2@db")
	for text, want := range map[string]string{
		"url postgres://ann:hun": "url ***", "url cG9zdGdyZXM6Ly9h": "url ***", "url postgres%3": "url ***",
		"post": "post", "postgres\n": "postgres\n", "postgres is up": "postgres is up",
	} {
		if got := s.MaskOutput(text); got != want || written(s, text) != want || s.Mask(text) != text {
			t.Errorf("%q became %q, want %q", text, got, want)
		}
	}
}

func TestPiecesAreMaskedAsTheWholeIs(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	text := func(length int) (out string) {
		for range length {
			out += []string{"a", "b", "%", "25", `\`, "\n"}[random.IntN(6)]
		}
		return out
	}
	for range 300 {
		secret := "a" + text(random.IntN(8)) + "b"
		s := setOf(secret, "b"+text(2)+"a")
		whole := text(20) + secret + text(20)
		want := s.MaskOutput(whole)
		if got := written(s, strings.Split(whole, "")...); got != want || strings.Contains(got, secret) {
			t.Fatalf("%q in %q: %q in pieces, %q whole", secret, whole, got, want)
		}
	}
}

func TestMaskValueReachesKeysAndNumbers(t *testing.T) {
	value := map[string]any{"hunter2": []any{"a hunter2", int64(123456), int64(7), nil}}
	want := map[string]any{"***": []any{"a ***", "***", int64(7), nil}}
	if got := setOf("hunter2", "123456").MaskValue(value); !reflect.DeepEqual(got, want) || value["hunter2"].([]any)[0] != "a hunter2" {
		t.Errorf("got %v from %v", got, value)
	}
}

func TestFindReportsNothingOrTheReadersError(t *testing.T) {
	if _, found, err := setOf(token).Find(strings.NewReader(token[:10])); found || err != nil {
		t.Errorf("half a secret: %v, %v", found, err)
	}
	if _, _, err := setOf(token).Find(iotest.ErrReader(io.ErrClosedPipe)); !errors.Is(err, io.ErrClosedPipe) {
		t.Errorf("got %v", err)
	}
}

func TestARecordingIsMaskedAcrossEvents(t *testing.T) {
	recording := `{"version":2,"command":"login hunter2"}
[0.1, "o", "oh"]
[0.2, "o", "!"]
[0.3, "o", "is hun"]
[0.4, "i", "hunt"]
[0.5, "o", "ter2."]
[0.6, "i", "er2\r"]
[0.7, "o", "h"]
[0.8, "o", "hunte`
	want := `{"command":"login ***","version":2}
[0.1, "o", "oh"]
[0.2, "o", "!"]
[0.3,"o","is "]
[0.5,"o","***."]
[0.6,"i","***\r"]
[0.7, "o", "h"]
`
	var out strings.Builder
	if err := setOf("hunter2").MaskCast(&out, strings.NewReader(recording)); err != nil || out.String() != want {
		t.Errorf("got %v\n%s", err, &out)
	}
}

func TestRowsAddSecretsWhileOthersMask(t *testing.T) {
	s := NewSet()
	var rows sync.WaitGroup
	for i := range 8 {
		rows.Go(func() {
			secret := "secret-" + strconv.Itoa(i)
			if s.Add("saved", secret); s.Mask(secret) != Hidden {
				t.Errorf("%s is shown", secret)
			}
		})
	}
	if rows.Wait(); len(s.Values()) != 8 {
		t.Errorf("the set has %v", s.Values())
	}
}

func BenchmarkMask(b *testing.B) {
	s, text := setOf("sk-test-0123456789abcdefghij"), strings.Repeat("the quick brown fox jumps over some lazy dogs\n", 1<<15)
	b.SetBytes(int64(len(text)))
	for b.Loop() {
		s.Mask(text)
	}
}
