// Package browser drives headless Chromium, and Firefox, for the page's tests. To Chromium it speaks the
// DevTools protocol over a pipe, which needs no port and no library.
package browser

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"time"
)

// patience is how long an answer may take on a busy machine.
const patience = 2 * time.Minute

// ErrAbsent says that there is no browser to start.
var ErrAbsent = errors.New("no Chromium found: put chromium on PATH, or name it in $CHROMIUM")

// A Browser is one Chromium process. It is not safe for concurrent use.
type Browser struct {
	process  *exec.Cmd
	profile  string
	commands *os.File
	pipe     *os.File
	answers  *bufio.Reader
	lastID   int
	pages    map[string]*Page // by session
	idle     []tab            // that tests have finished with; a new one costs more than most tests do
}

func find() (string, error) {
	if runtime.GOOS == "windows" {
		return "", fmt.Errorf("%w, on a system that can pass it a pipe", ErrAbsent)
	}
	if path := os.Getenv("CHROMIUM"); path != "" {
		return exec.LookPath(path)
	}
	for _, name := range []string{"chromium", "chromium-browser", "google-chrome"} {
		if path, err := exec.LookPath(name); err == nil {
			return path, nil
		}
	}
	return "", ErrAbsent
}

// Start starts a browser with an empty profile.
func Start() (*Browser, error) {
	path, err := find()
	if err != nil {
		return nil, err
	}
	theirCommands, commands, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer theirCommands.Close()
	answers, theirAnswers, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer theirAnswers.Close()
	profile, err := os.MkdirTemp("", "instrument-chromium")
	if err != nil {
		return nil, err
	}
	args := []string{
		"--headless", "--remote-debugging-pipe", "--user-data-dir=" + profile, "--disable-gpu", "--disable-quic",
		"--no-first-run", "--disable-background-networking", "--disable-component-update", "--disable-sync",
		"--disable-dev-shm-usage", "--disable-extensions", "--disable-lcd-text", "--no-startup-window",
		// Otherwise each page gets a new process, and so do a spare page and the parts of the browser's own window.
		"--disable-site-isolation-trials", "--renderer-process-limit=1", "--in-process-gpu", "--disable-software-rasterizer",
		"--disable-features=BackForwardCache,SpareRendererForSitePerProcess,WebUIOmniboxPopup,WebUIOmniboxAimPopup,PaintHolding",
	}
	if os.Geteuid() == 0 {
		args = append(args, "--no-sandbox") // or it refuses to start
	}
	b := &Browser{
		process: exec.Command(path, args...), profile: profile,
		commands: commands, pipe: answers, answers: bufio.NewReader(answers), pages: map[string]*Page{},
	}
	b.process.ExtraFiles = []*os.File{theirCommands, theirAnswers}
	if err := b.process.Start(); err != nil {
		return nil, errors.Join(err, os.RemoveAll(profile))
	}
	return b, nil
}

// Close ends the browser, and removes its profile.
func (b *Browser) Close() {
	if err := b.call("", "Browser.close", nil, nil); err != nil {
		_ = b.process.Process.Kill()
	}
	_ = b.process.Wait()
	b.commands.Close()
	b.pipe.Close()
	os.RemoveAll(b.profile)
}

type params map[string]any

type message struct {
	ID        int
	SessionID string
	Method    string
	Params    json.RawMessage
	Result    json.RawMessage
	Error     *struct{ Message string }
}

// call sends a command and reads until its answer, handing events to their pages.
func (b *Browser) call(session, method string, arguments params, result any) error {
	b.lastID++
	command := params{"id": b.lastID, "method": method}
	if session != "" {
		command["sessionId"] = session
	}
	if arguments != nil {
		command["params"] = arguments
	}
	data, err := json.Marshal(command)
	if err != nil {
		return err
	}
	if _, err := b.commands.Write(append(data, 0)); err != nil {
		return fmt.Errorf("%s: %w", method, err)
	}
	for {
		m, err := b.read()
		switch {
		case err != nil:
			return fmt.Errorf("%s: %w", method, err)
		case m.ID != b.lastID:
		case m.Error != nil:
			return fmt.Errorf("%s: %s", method, m.Error.Message)
		case result == nil:
			return nil
		default:
			return json.Unmarshal(m.Result, result)
		}
	}
}

func (b *Browser) read() (m message, err error) {
	if err := b.pipe.SetReadDeadline(time.Now().Add(patience)); err != nil {
		return m, err
	}
	data, err := b.answers.ReadBytes(0)
	if err != nil {
		return m, err
	}
	if err := json.Unmarshal(data[:len(data)-1], &m); err != nil {
		return m, err
	}
	if page := b.pages[m.SessionID]; page != nil {
		page.notice(m)
	}
	return m, nil
}
