package browser

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

// firefoxPreferences let it choose a free port, and keep it off the network.
const firefoxPreferences = `user_pref("marionette.port", 0);
user_pref("network.dns.disabled", true);
user_pref("network.captive-portal-service.enabled", false);
user_pref("network.connectivity-service.enabled", false);
`

// A Firefox is one headless process, driven through its Marionette protocol. Its methods end the test if it fails them.
type Firefox struct {
	t       testing.TB
	conn    net.Conn
	answers *bufio.Reader
}

// StartFirefox runs a program with an empty profile until the test ends.
func StartFirefox(t testing.TB, program string) *Firefox {
	t.Helper()
	profile := t.TempDir()
	if err := os.WriteFile(filepath.Join(profile, "user.js"), []byte(firefoxPreferences), 0o600); err != nil {
		t.Fatal(err)
	}
	process := exec.Command(program, "--headless", "--marionette", "--no-remote", "--profile", profile)
	process.Env = append(os.Environ(), "HOME="+profile)
	if err := process.Start(); err != nil {
		t.Fatal(err)
	}
	f := &Firefox{t: t}
	t.Cleanup(func() {
		defer time.AfterFunc(patience/4, func() { _ = process.Process.Kill() }).Stop()
		if f.conn != nil {
			defer f.conn.Close()
			_ = f.send("Marionette:Quit", params{})
		}
		_ = process.Wait()
	})
	for deadline := time.Now().Add(patience); f.conn == nil; time.Sleep(100 * time.Millisecond) {
		port, err := os.ReadFile(filepath.Join(profile, "MarionetteActivePort"))
		if err == nil {
			f.conn, err = net.Dial("tcp", "127.0.0.1:"+string(port))
		}
		if err != nil && time.Now().After(deadline) {
			t.Fatalf("Firefox did not start: %v", err)
		}
	}
	f.answers = bufio.NewReader(f.conn)
	f.read(new(any)) // its greeting
	f.call("WebDriver:NewSession", params{"timeouts": params{"script": patience.Milliseconds()}})
	return f
}

// Each message is its length, a colon, and JSON.
func (f *Firefox) send(command string, arguments params) error {
	data, err := json.Marshal([]any{0, 1, command, arguments})
	if err == nil {
		_, err = fmt.Fprintf(f.conn, "%d:%s", len(data), data)
	}
	return err
}

func (f *Firefox) read(message any) {
	f.t.Helper()
	var size int64
	err := f.conn.SetReadDeadline(time.Now().Add(patience))
	if err == nil {
		_, err = fmt.Fscanf(f.answers, "%d:", &size)
	}
	if err == nil {
		err = json.NewDecoder(io.LimitReader(f.answers, size)).Decode(message)
	}
	if err != nil {
		f.t.Fatalf("reading from Firefox: %v", err)
	}
}

func (f *Firefox) call(command string, arguments params) any {
	f.t.Helper()
	value, failure := f.try(command, arguments)
	if failure != nil {
		f.t.Fatalf("%s: %v", command, failure["message"])
	}
	return value
}

func (f *Firefox) try(command string, arguments params) (value any, failure map[string]any) {
	f.t.Helper()
	if err := f.send(command, arguments); err != nil {
		f.t.Fatal(err)
	}
	var result map[string]any
	f.read(&[]any{new(int), new(int), &failure, &result})
	return result["value"], failure
}

// Visit loads an address. On a busy machine Firefox may take the end of an earlier load, such as
// that of its first blank page, for the end of this one. So the page is asked until it is the right one.
func (f *Firefox) Visit(address string) {
	f.t.Helper()
	f.call("WebDriver:Navigate", params{"url": address})
	page, _, _ := strings.Cut(address, "#")
	isLoaded := params{"script": `return document.readyState === 'complete' && document.URL.startsWith(arguments[0])`, "args": []any{page}}
	for deadline := time.Now().Add(patience); ; time.Sleep(100 * time.Millisecond) {
		loaded, failure := f.try("WebDriver:ExecuteScript", isLoaded)
		if loaded == true {
			return
		}
		if time.Now().After(deadline) {
			f.t.Fatalf("Firefox did not load %s: %v", address, failure["message"])
		}
	}
}

// Eval runs the body of an async function, which sees the document but not the page's own names, and returns its value as text.
func (f *Firefox) Eval(body string) string {
	f.t.Helper()
	return fmt.Sprint(f.call("WebDriver:ExecuteScript", params{"script": "return (async () => {" + body + "})()", "args": []any{}}))
}
