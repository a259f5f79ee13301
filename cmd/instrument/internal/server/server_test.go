package server

import (
	"context"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
)

func TestAddressIsLoopback(t *testing.T) {
	for given, want := range map[string]string{
		"8080": "127.0.0.1:8080", ":0": "127.0.0.1:0", "LOCALHOST:1": "127.0.0.1:1", "[::1]:80": "[::1]:80",
		"0.0.0.0:80": "", "[::]:80": "", "192.0.2.1:80": "", "example.test:80": "", "localhost": "", ":99999": "", "": "",
	} {
		if got, err := Address(given); got != want || (err != nil) != (want == "") {
			t.Errorf("%q gives %q, %v; want %q", given, got, err, want)
		}
	}
}

func TestGuards(t *testing.T) {
	s, err := Listen(":0")
	if err != nil {
		t.Fatal(err)
	}
	ctx, stop := context.WithCancel(t.Context())
	ended := make(chan error)
	go func() {
		ended <- s.Serve(ctx, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { _, _ = io.WriteString(w, "served "+r.URL.Path) }))
	}()
	own := s.listener.Addr().String()
	for _, c := range []struct{ host, path, want string }{
		{own, "/" + s.token + "/", "served /"},
		{own, "/" + s.token, "served /"},
		{"localhost:9", "/" + s.token + "/status", "served /status"},
		{own, "/", "whole address"},
		{own, "/status", "whole address"},
		{own, "/" + s.token[1:] + "/", "whole address"},
		{own, "/" + s.token + "x/", "whole address"},
		{"example.test", "/" + s.token + "/", "answers only"},
		{"127.0.0.1.example.test", "/" + s.token + "/", "answers only"},
	} {
		request, err := http.NewRequest(http.MethodGet, "http://"+own+c.path, nil)
		if err != nil {
			t.Fatal(err)
		}
		request.Host = c.host
		response, err := http.DefaultClient.Do(request)
		if err != nil {
			t.Fatal(err)
		}
		body, _ := io.ReadAll(response.Body)
		response.Body.Close()
		if !strings.Contains(string(body), c.want) || (response.StatusCode == http.StatusOK) != strings.HasPrefix(c.want, "served") {
			t.Errorf("%s%s gives %s %q, want %q", c.host, c.path, response.Status, body, c.want)
		}
	}
	if _, err := Listen(own); err == nil || !strings.Contains(err.Error(), "another port") {
		t.Errorf("a port in use gives %v", err)
	}
	if stop(); <-ended != nil {
		t.Error("it did not end in good order")
	}
}

func TestSourceIsOnlyGoInAPackage(t *testing.T) {
	outer := t.TempDir()
	dir := filepath.Join(outer, "app")
	if err := os.MkdirAll(filepath.Join(dir, "lib"), 0o700); err != nil {
		t.Fatal(err)
	}
	for name, text := range map[string]string{
		"outside.go": "package outside", "app/go.mod": "module example.test/app\n", "app/main.go": "package main",
		"app/notes.txt": "notes", "app/lib/lib.go": "package lib", "app/lib/lib_test.go": "package lib_test",
	} {
		if err := os.WriteFile(filepath.Join(outer, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	_ = os.Symlink(filepath.Join(outer, "outside.go"), filepath.Join(dir, "link.go")) // it is refused if it is absent, too
	for file, want := range map[string]string{
		"example.test/app/main.go": "package main", "example.test/app/lib_test/lib_test.go": "package lib_test",
		"command-line-arguments/main.go": "package main", "errors/errors.go": "package errors",
		"example.test/app/notes.txt": "", "example.test/app/link.go": "", "example.test/app/../outside.go": "",
		"../outside.go": "", filepath.ToSlash(filepath.Join(outer, "outside.go")): "", "example.test/other/main.go": "", "main.go": "",
	} {
		if got, err := Source(t.Context(), dir, file); !strings.Contains(string(got.Text), want) || (err != nil) != (want == "") {
			t.Errorf("%s gives %.40q, %v", file, got.Text, err)
		}
	}
}

func TestForwardingPageKeepsTheTokenPrivate(t *testing.T) {
	s, err := Listen(":0")
	if err != nil {
		t.Fatal(err)
	}
	path, err := s.ForwardingPage()
	if err != nil {
		t.Fatal(err)
	}
	page, _ := os.ReadFile(path)
	if strings.Contains(path, s.token) || !strings.Contains(string(page), "url="+s.URL()) {
		t.Errorf("%s holds %s", path, page)
	}
	if info, err := os.Stat(path); err != nil || runtime.GOOS != "windows" && info.Mode().Perm() != 0o600 {
		t.Errorf("others may read it: %v, %v", info, err)
	}
	s.Close()
	if _, err := os.Stat(path); err == nil {
		t.Error("the page outlives the server")
	}
}

func TestSourceFetchesNoPrivateModule(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("the stand-in for git is a shell script")
	}
	// The path ends in .git, so the go command would ask nothing but git for it.
	const private = "example.test/private.git"
	const sum = " h1:AAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA=\n"
	dir := t.TempDir()
	for name, text := range map[string]string{
		"go.mod": "module app\ngo 1.22\nrequire " + private + " v1.0.0\n",
		"go.sum": private + " v1.0.0" + sum + private + " v1.0.0/go.mod" + sum,
		"git":    "#!/bin/sh\necho \"$@\" >> '" + dir + "/asked'\nexit 1\n",
	} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o700); err != nil {
			t.Fatal(err)
		}
	}
	t.Chdir(dir)
	t.Setenv("PATH", dir+string(os.PathListSeparator)+os.Getenv("PATH"))
	t.Setenv("GOPRIVATE", "example.test")
	t.Setenv("GOMODCACHE", t.TempDir())
	if _, err := Source(t.Context(), "", private+"/a.go"); err == nil {
		t.Error("it found a module that is not there")
	}
	if asked, err := os.ReadFile("asked"); err == nil {
		t.Errorf("it ran git %s", asked)
	}
}
