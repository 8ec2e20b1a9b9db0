package services_test

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"os"
	"os/signal"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"
)

// This test binary is also the product that its journeys test: `peer web NETWORK ADDRESS`,
// `peer lines NETWORK ADDRESS`, or `peer lines` on its standard streams.
func TestMain(m *testing.M) {
	if len(os.Args) < 3 || os.Args[1] != "peer" {
		os.Exit(m.Run())
	}
	if len(os.Args) == 3 {
		serveLines(os.Stdin, os.Stdout)
		return
	}
	hangups := make(chan os.Signal, 1)
	signal.Notify(hangups, syscall.SIGHUP)
	go func() {
		for range hangups {
			fmt.Println("reloaded", os.Getpid())
		}
	}()
	if os.Args[3] == "unix" {
		os.Remove(os.Args[4])
	}
	listener, err := net.Listen(os.Args[3], os.Args[4])
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println("listening", os.Getpid())
	if os.Args[2] == "web" {
		log.Fatal(http.Serve(listener, http.HandlerFunc(serveWeb)))
	}
	for {
		conn, err := listener.Accept()
		if err != nil {
			log.Fatal(err)
		}
		go func() {
			defer conn.Close()
			serveLines(conn, conn)
		}()
	}
}

// serveLines greets, obeys a few commands, and repeats any other line.
func serveLines(in io.Reader, out io.Writer) {
	fmt.Fprintln(out, `{"type":"hello"}`)
	lines := bufio.NewScanner(in)
	lines.Buffer(nil, 32<<20)
	for lines.Scan() {
		switch command, rest, _ := strings.Cut(lines.Text(), " "); command {
		case "say": // several lines in one write
			fmt.Fprintln(out, strings.ReplaceAll(rest, "|", "\n"))
		case "drip":
			for _, piece := range strings.Split(rest, "|") {
				time.Sleep(30 * time.Millisecond)
				fmt.Fprint(out, piece)
			}
			fmt.Fprint(out, "\r\n")
		case "big":
			mebibytes, _ := strconv.Atoi(rest)
			fmt.Fprintf(out, `{"type":"big","data":"%s"}`+"\n", strings.Repeat("x", mebibytes<<20))
		case "close":
			fmt.Fprint(out, rest)
			return
		default:
			fmt.Fprintln(out, lines.Text())
		}
	}
}

func serveWeb(w http.ResponseWriter, r *http.Request) {
	number, _ := strconv.Atoi(r.URL.Query().Get("n"))
	switch r.URL.Path {
	case "/box":
		fmt.Fprint(w, os.Getenv("JOURNEY_BOX_ID"))
	case "/status":
		http.Error(w, "as asked", number)
	case "/bytes":
		fmt.Fprint(w, strings.Repeat("x", number))
	case "/login":
		http.SetCookie(w, &http.Cookie{Name: "session", Value: "s1"})
		http.Redirect(w, r, "/home", http.StatusFound)
	case "/torn":
		w.Header().Set("Content-Length", "100")
		fmt.Fprint(w, "half")
	case "/hang":
		<-r.Context().Done()
	case "/crash":
		log.Fatal("out of cheese")
	default:
		body, _ := io.ReadAll(r.Body)
		_ = json.NewEncoder(w).Encode(map[string]any{
			"method": r.Method, "host": r.Host, "path": r.URL.EscapedPath(), "query": r.URL.Query(), "body": string(body),
			"type": r.Header.Get("Content-Type"), "cookie": r.Header.Get("Cookie"), "token": r.Header.Get("X-Token"),
		})
	}
}
