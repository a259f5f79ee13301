package session

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/instrument/instrument/cmd/instrument/internal/cli"
	"github.com/instrument/instrument/internal/rewrite/shadow"
)

// A lastRecord says where a project's last run or test put its logs. It is kept in
// the user's cache, since a run with -C counts for the folder it was typed in too.
type lastRecord struct {
	Logs    []string
	Pending place // while the run lasts, or if the command was killed
	Recipe  Recipe
}

func readLastRecord() (record lastRecord, ok bool) {
	data, err := os.ReadFile(recordPath(ProjectFolder()))
	if err != nil || json.Unmarshal(data, &record) != nil {
		return lastRecord{}, false
	}
	if record.Pending.Prefix != "" {
		record.Logs = record.Pending.written()
	}
	return record, true
}

// LastRun returns the logs of the last run or test in the working directory's project.
func LastRun() ([]string, error) {
	record, ok := readLastRecord()
	if !ok {
		return nil, errors.New(`there has been no "instrument run" or "instrument test" here; make one, or name a log or a folder of logs`)
	}
	if len(record.Logs) == 0 {
		return nil, errors.New("the last run wrote no log")
	}
	for i, path := range record.Logs {
		if _, err := os.Stat(path); err != nil {
			return nil, fmt.Errorf("%s, a log of the last run, is gone; run again, or name a log", cli.Relative(path))
		}
		record.Logs[i] = cli.Relative(path)
	}
	return record.Logs, nil
}

// KeepLastRun returns a function that makes the project's present last run, or the lack of one, the last again.
func KeepLastRun() (restore func()) {
	path := recordPath(ProjectFolder())
	data, err := os.ReadFile(path)
	// If restoring fails, LastRun says that the later run's logs are gone.
	return func() {
		if err == nil {
			_ = os.WriteFile(path, data, 0o600)
		} else {
			_ = os.Remove(path)
		}
	}
}

func (s *Session) remember(record lastRecord) {
	record.Recipe = s.Recipe
	data, _ := json.Marshal(record) // strings always encode
	for _, project := range s.Projects {
		path := recordPath(project)
		if shadow.WriteFile(path, data) != nil {
			s.Call.Warnf(`"instrument report" will need the logs' names, as %s cannot be written`, path)
			return
		}
	}
}

func recordPath(project string) string {
	return filepath.Join(shadow.UserCache(), "runs", fmt.Sprintf("%.16x", sha256.Sum256([]byte(shadow.Resolve(project)))))
}

// ProjectFolder returns the module or workspace around the working directory, or else that directory.
func ProjectFolder() string {
	start, _ := os.Getwd()
	for dir := start; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		for _, name := range []string{"go.mod", "go.work"} {
			if _, err := os.Stat(filepath.Join(dir, name)); err == nil {
				return dir
			}
		}
	}
	return start
}
