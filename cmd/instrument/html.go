package main

import (
	"context"
	"io"

	"github.com/instrument/instrument/analyze"
	"github.com/instrument/instrument/analyze/html"
)

func writeHTML(ctx context.Context, w io.Writer, a *analyze.Analysis) error {
	return html.Write(ctx, w, a, html.Options{})
}
