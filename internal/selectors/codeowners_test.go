package selectors_test

import (
	"testing"

	"github.com/instrument/instrument/internal/selectors"
)

func checkOwners(t *testing.T, owners *selectors.CodeOwners, wanted map[string]string) {
	t.Helper()
	for file, want := range wanted {
		if got := owners.Of(file); got != want {
			t.Errorf("%s: got %q, want %q", file, got, want)
		}
	}
}

func TestGitHubOwners(t *testing.T) {
	checkOwners(t, selectors.ParseCodeOwners(`# owners
*              @all
*_gen.go       @bots a@b.c # ask @why
/cmd/          @cli
store/         @data
/docs/*        @docs
/a/**/z.go     @deep
/cmd/free
my\ dir/       @space
/v[0-9]/       @brackets
lib/util       @util
`), map[string]string{
		"main.go": "@all", "x/y_gen.go": "@bots a@b.c", "cmd/a/b.go": "@cli", "x/cmd/b.go": "@all",
		"x/store/s/db.go": "@data", "store": "@all", "docs/a.go": "@docs", "docs/sub/a.go": "@all",
		"a/z.go": "@deep", "a/b/c/z.go": "@deep", "cmd/free/f.go": "", "my dir/f.go": "@space",
		"v1/a.go": "@all", "v[0-9]/a.go": "@brackets", "lib/util/a.go": "@util", "x/lib/util/a.go": "@all",
	})
	checkOwners(t, selectors.GitHub.ParseCodeOwners("* @all\n!a.go\n[ab] @x\n/c/\n"), map[string]string{"a.go": "@all", "a/f.go": "@all", "c/f.go": ""})
}

func TestGitLabOwners(t *testing.T) {
	checkOwners(t, selectors.ParseCodeOwners(`/top.go @top
[Code] @all # see [the wiki], not @nobody
*
!/gen/**/*.go
/gen/ @late
lib/util/ @util
/v[0-9]/ @versions
/file @file
/flat/** @flat

^[Auth][2] @auth @all
/login/
/gen/keys.go
/sso/ @sso # and @pager

[CODE] @again
/web/
`), map[string]string{
		"main.go": "@all", "top.go": "@top @all", "gen/a/b.go": "", "gen/keys.go": "@auth @all", "gen/a.txt": "@late",
		"x/lib/util/a.go": "@util", "v1/a.go": "@versions", "file": "@file", "file/a.go": "@all",
		"flat/a.go": "@flat", "flat/b/a.go": "@all", "login/a.go": "@all @auth", "sso/a.go": "@all @sso @pager", "web/w.go": "@again",
	})
}
