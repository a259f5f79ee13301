package recorder

// maxSettingsFile bounds what is read of a settings file.
const maxSettingsFile = 1 << 20

// parseINI returns the recorder's own settings in a file of NAME=value lines.
// The program may keep others there, so everything else is passed over.
func parseINI(path, data string) []setting {
	var settings []setting
	text := decodeText(data)
	for number := 1; text != ""; number++ {
		end := 0
		for end < len(text) && text[end] != '\n' && text[end] != '\r' {
			end++
		}
		if end == len(text) && len(data) > maxSettingsFile {
			break // the line may be cut short
		}
		line := text[:end]
		text, _ = cutPrefix(text[end:], "\r")
		text, _ = cutPrefix(text, "\n")

		line, _ = cutPrefix(trim(line), "export ")
		name, value, found := cut(line, "=")
		if name = trim(name); !isOurs(name) {
			continue
		}
		s := setting{name: name, value: unquote(trim(value)), place: path + ":" + decimal(number) + ": "}
		if !found {
			s.name, s.fault = line, "has no \"=\""
		} else if startsWithCurlyQuote(s.value) {
			s.fault = "has curly quotes; use straight ones, or none"
		}
		settings = append(settings, s)
	}
	// A file with none of our settings is the program's own affair.
	if len(settings) > 0 && len(data) > maxSettingsFile {
		settings = append(settings, setting{name: "the rest of the file", place: path + ": ", fault: "is past the limit of 1 MB"})
	}
	return settings
}

// unquote removes a value's quotes and the comment after it.
func unquote(value string) string {
	if value != "" && (value[0] == '"' || value[0] == '\'') {
		if quoted, _, closed := cut(value[1:], value[:1]); closed {
			return quoted
		}
	}
	for _, comment := range [...]string{" #", "\t#", " ;", "\t;"} {
		value, _, _ = cut(value, comment)
	}
	return trim(value)
}

func startsWithCurlyQuote(value string) bool {
	for _, r := range value {
		return '\u2018' <= r && r <= '\u201e'
	}
	return false
}

// decodeText turns UTF-16 into UTF-8. Other bytes stay as they are, since a path
// is just bytes.
func decodeText(data string) string {
	if len(data) < 2 {
		return data
	}
	low, high := 0, 1
	switch {
	case data[:2] == "\xfe\xff", data[0] == 0 && data[1] != 0:
		low, high = 1, 0
	case data[:2] != "\xff\xfe" && data[1] != 0:
		return data
	}
	var runes []rune
	for ; len(data) >= 2; data = data[2:] {
		r := rune(data[low]) | rune(data[high])<<8
		if last := len(runes) - 1; r>>10 == 0xdc00>>10 && last >= 0 && runes[last]>>10 == 0xd800>>10 {
			runes[last] = 0x10000 + (runes[last]&0x3ff)<<10 + r&0x3ff
		} else {
			runes = append(runes, r)
		}
	}
	return string(runes)
}
