package sheet

import (
	"archive/zip"
	"bufio"
	"compress/flate"
	"context"
	"fmt"
	"hash/crc32"
	"html"
	"io"
	"strconv"
	"time"

	"github.com/instrument/instrument/internal/analysis/engine"
)

const odsType = "application/vnd.oasis.opendocument.spreadsheet"

// WriteODS writes an OpenDocument spreadsheet.
func WriteODS(ctx context.Context, w io.Writer, a *engine.Analysis) error {
	sheets, err := layOut(ctx, a, formatLimits())
	if err != nil {
		return err
	}
	return writeODS(ctx, w, sheets)
}

type ods struct {
	*bufio.Writer // Flush reports its errors
	sheets        []sheet
	styleNames    map[style]string
}

func writeODS(ctx context.Context, w io.Writer, sheets []sheet) error {
	archive := zip.NewWriter(w)
	archive.RegisterCompressor(zip.Deflate, func(w io.Writer) (io.WriteCloser, error) { return flate.NewWriter(w, flate.BestSpeed) })
	// Readers look for the type at a fixed offset, so it is stored with nothing extra.
	size := uint64(len(odsType))
	part, err := archive.CreateRaw(&zip.FileHeader{
		Name: "mimetype", Method: zip.Store, ReaderVersion: 20, CreatorVersion: 20,
		CRC32: crc32.ChecksumIEEE([]byte(odsType)), CompressedSize64: size, UncompressedSize64: size,
	})
	if err != nil {
		return err
	}
	if _, err := io.WriteString(part, odsType); err != nil {
		return err
	}
	o := &ods{sheets: sheets, styleNames: map[style]string{}}
	for _, p := range []struct {
		name  string
		write func()
	}{
		{"content.xml", func() { o.content(ctx) }}, {"styles.xml", o.pageStyle},
		{"settings.xml", o.settings}, {"META-INF/manifest.xml", o.manifest},
	} {
		part, err := archive.CreateHeader(&zip.FileHeader{Name: p.name, Method: zip.Deflate, Modified: time.Date(1980, 1, 1, 0, 0, 0, 0, time.UTC)})
		if err != nil {
			return err
		}
		o.Writer = bufio.NewWriterSize(part, 1<<16)
		o.put(`<?xml version="1.0" encoding="UTF-8"?>`, "\n")
		p.write()
		if err := o.Flush(); err != nil {
			return err
		}
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	return archive.Close()
}

func (o *ods) put(parts ...string) {
	for _, part := range parts {
		_, _ = o.WriteString(part)
	}
}

func (o *ods) content(ctx context.Context) {
	o.put(`<office:document-content`, namespaces, `><office:automatic-styles>`)
	o.put(`<style:style style:name="sheet" style:family="table" style:master-page-name="Default"/>`)
	declared := map[int]bool{}
	for _, s := range o.sheets {
		for i := 0; i < s.rows && ctx.Err() == nil; i++ {
			o.declareStyles(s.row(i))
		}
		for _, width := range s.widths {
			if !declared[width] {
				declared[width] = true
				fmt.Fprintf(o, `<style:style style:name="w%d" style:family="table-column"><style:table-column-properties style:column-width="%dmm"/></style:style>`,
					width, width*characterMillimetres)
			}
		}
	}
	o.put(`</office:automatic-styles><office:body><office:spreadsheet>`)
	for _, s := range o.sheets {
		o.put(`<table:table table:name="`, html.EscapeString(s.name), `" table:style-name="sheet">`)
		for _, width := range s.widths {
			fmt.Fprintf(o, `<table:table-column table:style-name="w%d"/>`, width)
		}
		o.put(`<table:table-header-rows>`)
		o.row(s.row(0))
		o.put(`</table:table-header-rows>`)
		for i := 1; i < s.rows && ctx.Err() == nil; i++ {
			o.row(s.row(i))
		}
		o.put(`</table:table>`)
	}
	o.put(`</office:spreadsheet></office:body></office:document-content>`)
}

func (o *ods) row(cells []cell) {
	o.put(`<table:table-row>`)
	if len(cells) == 0 {
		cells = []cell{{}} // a row must have one
	}
	for i := range cells {
		o.cell(&cells[i])
	}
	o.put("</table:table-row>\n")
}

func (o *ods) cell(c *cell) {
	if c.isBlank() && !c.header {
		o.put(`<table:table-cell/>`)
		return
	}
	o.put(`<table:table-cell table:style-name="`, o.styleNames[c.style], `"`)
	switch {
	case c.isBlank():
		o.put(`/>`)
		return
	case c.format.percent:
		o.put(` office:value-type="percentage" office:value="`, strconv.FormatFloat(c.number, 'f', -1, 64), `"`)
	case c.format.numeric:
		o.put(` office:value-type="float" office:value="`, strconv.FormatFloat(c.number, 'f', -1, 64), `"`)
	default:
		o.put(` office:value-type="string"`)
	}
	o.put(`><text:p>`)
	if c.link {
		name := html.EscapeString(c.text)
		o.put(`<text:a xlink:type="simple" xlink:href="#'`, name, `'.A1">`, name, `</text:a>`)
	} else {
		o.text(c.shown())
	}
	o.put(`</text:p></table:table-cell>`)
}

// text writes the inside of a paragraph, where white space would otherwise collapse.
func (o *ods) text(s string) {
	from := 0
	for i := range len(s) {
		var markup string
		switch s[i] {
		case '&':
			markup = "&amp;"
		case '<':
			markup = "&lt;"
		case '>':
			markup = "&gt;"
		case '\n':
			markup = "</text:p><text:p>"
		case ' ':
			if i > 0 && s[i-1] > ' ' && i+1 < len(s) && s[i+1] > ' ' {
				continue
			}
			markup = "<text:s/>"
		default:
			continue
		}
		o.put(s[from:i], markup)
		from = i + 1
	}
	o.put(s[from:])
}
