package binlog

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math"

	"github.com/instrument/instrument/internal/logformat"
)

// checkAlone refuses a file in which cat has put another log after this one, or
// after a part of it. The other's sites would take the numbers of this one's.
func checkAlone(file io.ReaderAt, found *records, damaged bool) error {
	from := int64(min(found.status.Size, math.MaxInt64))
	// The search reads all that it covers, so a log that looks whole is spared it.
	if damaged || found.metHeader || !found.running && found.size > from || len(found.records[logformat.TagProcess]) != 1 {
		from = 1
	}
	at, err := findHeader(file, from, found.end)
	switch {
	case err != nil:
		return err
	case at >= 0:
		return fmt.Errorf("another log starts at byte %d, as if logs were joined with cat; keep each in a file of its own, and name them all or their folder", at)
	case hasRepeatedSite(found.contents):
		return errors.New("it holds parts of two logs, as if they were joined with cat; keep each in a file of its own, and name them all or their folder")
	}
	return nil
}

// findHeader returns the offset of the first log that starts between from and to, or -1.
func findHeader(file io.ReaderAt, from, to int64) (int64, error) {
	const step = 1 << 20
	magic := []byte(logformat.Magic)
	var buffer []byte
	for ; from < to; from += step {
		if buffer == nil {
			buffer = make([]byte, min(step, to-from)+int64(len(magic)))
		}
		n, err := file.ReadAt(buffer, from)
		if err != nil && !errors.Is(err, io.EOF) {
			return 0, err
		}
		for at := 0; ; at++ {
			next := bytes.Index(buffer[at:n], magic)
			if next < 0 {
				break
			}
			// A message may quote the text, but hardly the checksum after it.
			at += next
			if _, err := ReadStatus(io.NewSectionReader(file, from+int64(at), step)); err == nil {
				return from + int64(at), nil
			}
		}
	}
	return -1, nil
}

func hasRepeatedSite(found *contents) bool {
	first := map[uint32][]byte{}
	for _, r := range found.records[logformat.TagSite] {
		if other, ok := first[r.id]; ok && !bytes.Equal(other, r.payload) {
			return true
		}
		first[r.id] = r.payload
	}
	return false
}

// explainTail says so if what follows the log's end was not written by its process.
func explainTail(file io.ReaderAt, found *records) []string {
	end := max(int64(min(found.status.Size, math.MaxInt64)), found.lastRecordEnd)
	if found.running || end >= found.size {
		return nil
	}
	// A process that was killed may have added zeros, or the start of a chunk.
	tail := make([]byte, min(found.size-end, 2*maxGap))
	n, _ := file.ReadAt(tail, end)
	if rest := bytes.TrimLeft(tail[:n], "\x00"); len(rest) > 0 && !bytes.HasPrefix(tail, []byte("EVTS")) {
		return []string{fmt.Sprintf(
			"The file's last %d bytes are no part of the log, and were not read; if they are another log, give it a file of its own.", found.size-end)}
	}
	return nil
}
