package reference

import (
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"testing"
)

// The edits that find requests depend on the source of grpc-go and x/net, so they are tried on the real ones.
func TestRequestsOfLibraries(t *testing.T) {
	binary, dir := instrument(t), t.TempDir()
	check(t, os.CopyFS(dir, os.DirFS(filepath.Join("testdata", "rpc"))))
	run(t, dir, nil, binary, "run", ".", "-log", "logs/run")
	run(t, dir, nil, binary, "report", "logs", "-view", "requests", "-o", "report.json")
	text, err := os.ReadFile(filepath.Join(dir, "report.json"))
	check(t, err)
	var report struct {
		Requests []struct {
			Name  string
			Calls int
		}
	}
	check(t, json.Unmarshal(text, &report))
	got := map[string]int{}
	for _, r := range report.Requests {
		got[r.Name] = r.Calls
	}
	want := map[string]int{"/grpc.health.v1.Health/Check": 3, "/grpc.health.v1.Health/Watch": 1, "(unknown RPC)": 3, "GET /item/{id}": 2}
	if !maps.Equal(got, want) {
		t.Errorf("got the requests %v, want %v", got, want)
	}
}
