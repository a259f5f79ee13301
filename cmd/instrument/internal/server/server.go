// Package server shows the viewer to its own user alone. It listens on loopback; wants a token,
// since other users and any web page can reach that; and checks the Host header, since a web
// page can give its own name a loopback address. It also finds the Go sources that a log names.
package server

import (
	"context"
	"crypto/rand"
	"crypto/subtle"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"os"
	"strconv"
	"strings"
	"time"
)

// A Server has its port, and serves once it is told what.
type Server struct {
	listener net.Listener
	token    string
	page     string // the file of ForwardingPage, if there is one
}

// Address completes what a user gave: a port, with or without a host, which must be this machine's loopback.
func Address(given string) (string, error) {
	host, port, err := net.SplitHostPort(given)
	if err != nil {
		host, port = "", given
	}
	if _, err := strconv.ParseUint(port, 10, 16); err != nil {
		return "", errors.New("want a port, such as :8080 or 127.0.0.1:8080")
	}
	if host == "" || strings.EqualFold(host, "localhost") {
		host = "127.0.0.1"
	}
	if !isLoopback(host) {
		return "", errors.New("the viewer listens only on loopback; to see it from another machine, forward its port with ssh -L")
	}
	return net.JoinHostPort(host, port), nil
}

func isLoopback(host string) bool {
	ip, err := netip.ParseAddr(host)
	return strings.EqualFold(host, "localhost") || err == nil && ip.IsLoopback()
}

// Listen takes an address as Address does.
func Listen(given string) (*Server, error) {
	address, err := Address(given)
	if err != nil {
		return nil, err
	}
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return nil, fmt.Errorf("%w; choose another port with -http, or leave that out", err)
	}
	return &Server{listener: listener, token: rand.Text()}, nil
}

// URL is the page's address, with the token.
func (s *Server) URL() string { return "http://" + s.listener.Addr().String() + "/" + s.token + "/" }

// ForwardingPage writes a file that sends a browser on to the URL, and that only this user can read.
// A browser is started with that file, since other users of the machine can read its arguments.
func (s *Server) ForwardingPage() (path string, err error) {
	file, err := os.CreateTemp("", "instrument-view-*.html")
	if err != nil {
		return "", err
	}
	s.page = file.Name()
	_, err = fmt.Fprintf(file, `<!doctype html><meta http-equiv="refresh" content="0; url=%[1]s"><a href="%[1]s">Open the viewer</a>`, s.URL())
	return s.page, errors.Join(err, file.Close())
}

// Close gives up the port, and removes the forwarding page.
func (s *Server) Close() {
	_ = s.listener.Close()
	if s.page != "" {
		_ = os.Remove(s.page)
	}
}

// Serve passes on the requests that have the token, with that taken off their path, until the context ends.
func (s *Server) Serve(ctx context.Context, handler http.Handler) error {
	server := &http.Server{Handler: s.guard(handler), ReadHeaderTimeout: time.Minute}
	defer context.AfterFunc(ctx, func() { _ = server.Close() })()
	if err := server.Serve(s.listener); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}

func (s *Server) guard(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		for name, value := range map[string]string{
			"Cache-Control": "no-store", "Referrer-Policy": "no-referrer", "X-Content-Type-Options": "nosniff", "X-Frame-Options": "DENY",
		} {
			w.Header().Set(name, value)
		}
		token, _, hasSlash := strings.Cut(strings.TrimPrefix(r.URL.Path, "/"), "/")
		switch {
		// The port may be another, at the near end of a tunnel.
		case !isLoopback((&url.URL{Host: r.Host}).Hostname()):
			http.Error(w, "The viewer answers only to 127.0.0.1 and localhost.", http.StatusForbidden)
		case subtle.ConstantTimeCompare([]byte(token), []byte(s.token)) != 1:
			http.Error(w, `Use the whole address that "instrument view" printed. It changes with every start.`, http.StatusForbidden)
		case !hasSlash:
			http.Redirect(w, r, "/"+s.token+"/", http.StatusFound)
		default:
			http.StripPrefix("/"+s.token, next).ServeHTTP(w, r)
		}
	})
}
