package readback

import (
	"archive/zip"
	"bytes"
	"cmp"
	"encoding/xml"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/xuri/excelize/v2"
)

// A Sheet's cells are float64, string, or nil if they are blank. Blanks at the end of a row are dropped.
type Sheet struct {
	Name string
	Rows [][]any
}

// Records returns the rows below the header, by column name.
func (s Sheet) Records() []map[string]any {
	var records []map[string]any
	for _, row := range s.Rows[1:] {
		record := map[string]any{}
		for i, value := range row {
			name, _ := s.Rows[0][min(i, len(s.Rows[0])-1)].(string)
			record[name] = value
		}
		records = append(records, record)
	}
	return records
}

func (s *Sheet) add(row []any) {
	for len(row) > 0 && row[len(row)-1] == nil {
		row = row[:len(row)-1]
	}
	s.Rows = append(s.Rows, slices.Clip(append([]any{}, row...)))
}

// XLSX fails on a formula.
func XLSX(t T, data []byte) []Sheet {
	file, err := excelize.OpenReader(bytes.NewReader(data), excelize.Options{RawCellValue: true})
	check(t, err)
	defer file.Close()
	var sheets []Sheet
	for _, name := range file.GetSheetList() {
		rows, err := file.GetRows(name)
		check(t, err)
		s := Sheet{Name: name}
		for i, texts := range rows {
			row := make([]any, len(texts))
			for j, text := range texts {
				at, _ := excelize.CoordinatesToCellName(j+1, i+1)
				kind, err := file.GetCellType(name, at)
				check(t, err)
				if formula, _ := file.GetCellFormula(name, at); formula != "" {
					t.Fatalf("%s!%s is a formula", name, at)
				}
				if kind == excelize.CellTypeInlineString || kind == excelize.CellTypeSharedString {
					row[j] = text
				} else if text != "" {
					row[j], err = strconv.ParseFloat(text, 64)
					check(t, err)
				}
			}
			s.add(row)
		}
		sheets = append(sheets, s)
	}
	return sheets
}

// Part returns one file of a zip archive.
func Part(t T, data []byte, name string) []byte {
	archive, err := zip.NewReader(bytes.NewReader(data), int64(len(data)))
	check(t, err)
	file, err := archive.Open(name)
	check(t, err)
	content, err := io.ReadAll(file)
	check(t, err)
	return content
}

// ODS fails on a formula.
func ODS(t T, data []byte) []Sheet {
	var document struct {
		Tables []struct {
			Name   string   `xml:"name,attr"`
			Header []odsRow `xml:"table-header-rows>table-row"`
			Rows   []odsRow `xml:"table-row"`
		} `xml:"body>spreadsheet>table"`
	}
	check(t, xml.Unmarshal(Part(t, data, "content.xml"), &document))
	var sheets []Sheet
	for _, table := range document.Tables {
		s := Sheet{Name: table.Name}
		for _, row := range append(table.Header, table.Rows...) {
			for range max(1, row.Repeat) {
				s.add(row.values(t))
			}
		}
		sheets = append(sheets, s)
	}
	return sheets
}

type odsRow struct {
	Repeat int `xml:"number-rows-repeated,attr"`
	Cells  []struct {
		Repeat     int         `xml:"number-columns-repeated,attr"`
		Formula    string      `xml:"formula,attr"`
		Value      *float64    `xml:"value,attr"`
		Paragraphs []paragraph `xml:"p"`
	} `xml:"table-cell"`
}

func (r odsRow) values(t T) (row []any) {
	for _, c := range r.Cells {
		var value any
		var lines []string
		for _, p := range c.Paragraphs {
			lines = append(lines, string(p))
		}
		switch {
		case c.Formula != "":
			t.Fatalf("%s is a formula", c.Formula)
		case c.Value != nil:
			value = *c.Value
		case lines != nil:
			value = strings.Join(lines, "\n")
		}
		row = append(row, slices.Repeat([]any{value}, max(1, c.Repeat))...)
	}
	return row
}

type paragraph string

func (p *paragraph) UnmarshalXML(d *xml.Decoder, _ xml.StartElement) error {
	for {
		token, err := d.Token()
		if err == io.EOF {
			return nil
		} else if err != nil {
			return err
		}
		switch token := token.(type) {
		case xml.CharData:
			*p += paragraph(token)
		case xml.StartElement:
			count := 0
			for _, attribute := range token.Attr {
				count, _ = strconv.Atoi(attribute.Value)
			}
			if token.Name.Local == "s" {
				*p += paragraph(strings.Repeat(" ", cmp.Or(count, 1)))
			}
		}
	}
}
