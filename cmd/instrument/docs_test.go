package main

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/instrument/instrument/internal/need"
)

var (
	shellBlock = regexp.MustCompile("(?ms)^```sh\n(.*?)^```")
	anyBlock   = regexp.MustCompile("(?ms)^```.*?^```")
	localLink  = regexp.MustCompile(`\]\(([^):#]*)(?:#([^)]*))?\)`)
	shownCause = regexp.MustCompile(`(?m)^   at +\S*/(\S+)$`)
	headline   = regexp.MustCompile(`(?m)^#+ (.*)`)
	notInLink  = regexp.MustCompile(`[^\w -]`)
)

// TestManual runs each page's sh blocks in order: those of docs/ in a copy of the
// chart example, and those of the README in the checkout.
func TestManual(t *testing.T) {
	need.Program(t, "bash")
	t.Parallel()
	repo, _ := filepath.Abs("../..")
	pages, _ := filepath.Glob(filepath.Join(repo, "docs", "*.md"))
	for _, page := range append(pages, filepath.Join(repo, "README.md")) {
		t.Run(filepath.Base(page), func(t *testing.T) {
			text, err := os.ReadFile(page)
			if err != nil {
				t.Fatal(err)
			}
			checkLinks(t, page, text)
			if filepath.Base(page) == recipePage {
				return
			}
			var script strings.Builder
			for _, block := range shellBlock.FindAllSubmatch(text, -1) {
				for line := range strings.Lines(string(block[1])) {
					switch {
					case strings.HasPrefix(line, "go test -timeout 20m ./..."): // that is this test
					case strings.HasPrefix(line, "go run ./cmd/instrument "):
						// Other tests copy the example meanwhile, so its folder must not change.
						script.WriteString(`(export INSTRUMENT_FLAGS="-shadow '$PWD/.elsewhere'"; cd "$REPO"` + "\n" + line + ")\n")
					default:
						script.WriteString(line)
					}
				}
			}
			shell := exec.Command("bash", "-euxc", script.String())
			shell.Dir, shell.Env = t.TempDir(), append(os.Environ(), "REPO="+repo, "INSTRUMENT_BUDGET=") // a reader has the default
			if err := os.CopyFS(shell.Dir, os.DirFS(filepath.Join(repo, "testdata", "chart"))); err != nil {
				t.Fatal(err)
			}
			if err := os.RemoveAll(filepath.Join(shell.Dir, ".instrument")); err != nil {
				t.Fatal(err)
			}
			out, err := shell.CombinedOutput()
			if err != nil {
				t.Errorf("%v\n%s", err, out[max(len(out)-3000, 0):])
			}
			for _, cause := range shownCause.FindAllSubmatch(text, -1) {
				if !bytes.Contains(out, cause[1]) {
					t.Errorf("the page shows a finding at %s, which its commands do not print:\n%s", cause[1], out)
				}
			}
		})
	}
}

func TestChangelogLinks(t *testing.T) {
	const page = "../../CHANGELOG.md"
	text, err := os.ReadFile(page)
	if err != nil {
		t.Fatal(err)
	}
	checkLinks(t, page, text)
}

// checkLinks fails if a link on the page names a file or a heading that does not exist.
func checkLinks(t *testing.T, page string, text []byte) {
	t.Helper()
	for _, link := range localLink.FindAllStringSubmatch(string(text), -1) {
		target, anchor := page, link[2]
		if link[1] != "" {
			target = filepath.Join(filepath.Dir(page), link[1])
		}
		if _, err := os.Stat(target); err != nil {
			t.Errorf("broken link: %v", err)
		} else if anchor != "" && !slices.Contains(anchorsOf(t, target), anchor) {
			t.Errorf("broken link: %s has no heading #%s", target, anchor)
		}
	}
}

// anchorsOf spells a page's headings as GitHub does in links.
func anchorsOf(t *testing.T, page string) []string {
	t.Helper()
	text, err := os.ReadFile(page)
	if err != nil {
		t.Fatal(err)
	}
	var anchors []string
	for _, heading := range headline.FindAllStringSubmatch(anyBlock.ReplaceAllString(string(text), ""), -1) {
		anchors = append(anchors, strings.ReplaceAll(notInLink.ReplaceAllString(strings.ToLower(heading[1]), ""), " ", "-"))
	}
	return anchors
}
