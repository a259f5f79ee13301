package perfetto_test

import (
	"bytes"
	"testing"

	"github.com/instrument/instrument/analyze"
	"github.com/instrument/instrument/analyze/internal/tracetest"
	"github.com/instrument/instrument/analyze/perfetto"
)

func TestAMissingAuthorIsNotWritten(t *testing.T) {
	log := tracetest.NewLog(1)
	log.Go(1, 0).Call(0, 1000, "app.work")
	site := &log.Info.Sites[log.Site("app.work")]
	site.Project, site.Author = "unowned", ""
	analysis, err := analyze.New(analyze.Join(log), analyze.Options{})
	if err != nil {
		t.Fatal(err)
	}
	var out bytes.Buffer
	if err := perfetto.Write(t.Context(), &out, analysis); err != nil {
		t.Fatal(err)
	}
	if !bytes.Contains(out.Bytes(), []byte("unowned")) || bytes.Contains(out.Bytes(), []byte("unowned ()")) {
		t.Errorf("got %q", out.Bytes())
	}
}
