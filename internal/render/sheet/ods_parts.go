package sheet

import (
	"fmt"
	"html"
)

const characterMillimetres = 2

const namespaces = ` office:version="1.3"` +
	` xmlns:office="urn:oasis:names:tc:opendocument:xmlns:office:1.0"` +
	` xmlns:style="urn:oasis:names:tc:opendocument:xmlns:style:1.0"` +
	` xmlns:text="urn:oasis:names:tc:opendocument:xmlns:text:1.0"` +
	` xmlns:table="urn:oasis:names:tc:opendocument:xmlns:table:1.0"` +
	` xmlns:number="urn:oasis:names:tc:opendocument:xmlns:datastyle:1.0"` +
	` xmlns:config="urn:oasis:names:tc:opendocument:xmlns:config:1.0"` +
	` xmlns:fo="urn:oasis:names:tc:opendocument:xmlns:xsl-fo-compatible:1.0"` +
	` xmlns:xlink="http://www.w3.org/1999/xlink"` +
	` xmlns:ooo="http://openoffice.org/2004/office"` +
	` xmlns:loext="urn:org:documentfoundation:names:experimental:office:xmlns:loext:1.0"`

func (o *ods) pageStyle() {
	o.put(`<office:document-styles`, namespaces, `><office:styles><style:style style:name="Default" style:family="table-cell"/></office:styles>`,
		`<office:automatic-styles><style:page-layout style:name="page">`,
		`<style:page-layout-properties fo:page-width="297mm" fo:page-height="210mm" fo:margin="15mm" style:print-orientation="landscape"`,
		` style:scale-to-X="1" style:scale-to-Y="0" loext:scale-to-X="1" loext:scale-to-Y="0"/>`,
		`</style:page-layout></office:automatic-styles>`,
		`<office:master-styles><style:master-page style:name="Default" style:page-layout-name="page">`,
		`</style:master-page></office:master-styles></office:document-styles>`)
}

func (o *ods) declareStyles(row []cell) {
	for i := range row {
		if _, known := o.styleNames[row[i].style]; !known {
			o.declareStyle(row[i].style)
		}
	}
}

func (o *ods) declareStyle(s style) {
	name, dataStyle := fmt.Sprint("ce", len(o.styleNames)+1), ""
	o.styleNames[s] = name
	if f := s.format; f.numeric {
		dataStyle = ` style:data-style-name="n` + name + `"`
		element, suffix := "number:number-style", ""
		if f.percent {
			element, suffix = "number:percentage-style", `<number:text>%</number:text>`
		}
		fmt.Fprintf(o, `<%s style:name="n%s"><number:number number:decimal-places="%d" number:min-decimal-places="%[3]d" number:min-integer-digits="1" number:grouping="%t"/>%s</%[1]s>`,
			element, name, f.decimals, f.grouped, suffix)
	}
	when := func(condition bool, text string) string {
		if condition {
			return text
		}
		return ""
	}
	o.put(`<style:style style:family="table-cell" style:parent-style-name="Default" style:name="`, name, `"`, dataStyle, `>`,
		`<style:table-cell-properties style:vertical-align="top"`,
		when(s.header, ` fo:background-color="`+headerColor+`"`), when(s.wrap, ` fo:wrap-option="wrap"`),
		when(s.right || s.left || s.indent > 0, ` style:text-align-source="fix"`), `/>`,
		when(s.right, `<style:paragraph-properties fo:text-align="end"/>`),
		when(s.left || s.indent > 0, fmt.Sprintf(`<style:paragraph-properties fo:text-align="start" fo:margin-left="%dmm"/>`, s.indent*indentWidth*characterMillimetres)),
		when(s.bold, `<style:text-properties fo:font-weight="bold"/>`),
		`</style:style>`)
}

// settings freezes each sheet's first row.
func (o *ods) settings() {
	item := func(name, kind string, value any) {
		fmt.Fprintf(o, `<config:config-item config:name="%s" config:type="%s">%v</config:config-item>`, name, kind, value)
	}
	o.put(`<office:document-settings`, namespaces, `><office:settings><config:config-item-set config:name="ooo:view-settings">`,
		`<config:config-item-map-indexed config:name="Views"><config:config-item-map-entry>`)
	item("ViewId", "string", "view1")
	o.put(`<config:config-item-map-named config:name="Tables">`)
	const frozen, bottomLeft = 2, 2
	for _, s := range o.sheets {
		o.put(`<config:config-item-map-entry config:name="`, html.EscapeString(s.name), `">`)
		item("VerticalSplitMode", "short", frozen)
		item("VerticalSplitPosition", "int", 1)
		item("ActiveSplitRange", "short", bottomLeft)
		item("PositionTop", "int", 0)
		item("PositionBottom", "int", 1)
		o.put(`</config:config-item-map-entry>`)
	}
	o.put(`</config:config-item-map-named>`)
	item("ActiveTable", "string", overviewName)
	o.put(`</config:config-item-map-entry></config:config-item-map-indexed></config:config-item-set></office:settings></office:document-settings>`)
}

func (o *ods) manifest() {
	o.put(`<manifest:manifest xmlns:manifest="urn:oasis:names:tc:opendocument:xmlns:manifest:1.0" manifest:version="1.3">`,
		`<manifest:file-entry manifest:full-path="/" manifest:version="1.3" manifest:media-type="`, odsType, `"/>`)
	for _, name := range []string{"content.xml", "styles.xml", "settings.xml"} {
		o.put(`<manifest:file-entry manifest:full-path="`, name, `" manifest:media-type="text/xml"/>`)
	}
	o.put(`</manifest:manifest>`)
}
