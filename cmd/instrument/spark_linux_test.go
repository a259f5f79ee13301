package main

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"
)

var onSpark = flag.Bool("spark", false, "run the manual's queries on Spark")

func TestTheManualsQueriesOnSpark(t *testing.T) {
	if !*onSpark {
		t.Skip("needs -spark")
	}
	logs, shop := t.TempDir(), buildSample(t, "pool", "-select", "pool.sel")
	for i := range 20 {
		// Namespaces give each its own host name, and the same process id, as containers have.
		outputOf(t, recorded(t.TempDir(), "unshare", "--map-root-user", "--uts", "--pid", "--fork", "sh", "-c",
			fmt.Sprintf(`hostname web%d && INSTRUMENT_LOG="$0/shop-%[1]d" exec "$1"`, i), logs, shop))
	}
	checkQueries(t, startSpark(t), "CREATE TEMPORARY VIEW", logs)
}

// startSpark runs a master and two workers on the loopback address, until the test ends.
func startSpark(t *testing.T) queryEngine {
	const host, workers = "127.0.0.1", 2
	env := append(os.Environ(), "SPARK_LOCAL_IP="+host, "SPARK_LOCAL_HOSTNAME="+host, "SPARK_DAEMON_MEMORY=256m")
	start := func(class string, args ...string) {
		daemon := exec.Command("spark-class", append([]string{"org.apache.spark.deploy." + class, "--host", host}, args...)...)
		daemon.Env, daemon.SysProcAttr = env, &syscall.SysProcAttr{Setpgid: true}
		must(t, daemon.Start())
		t.Cleanup(func() { _, _ = syscall.Kill(-daemon.Process.Pid, syscall.SIGKILL), daemon.Wait() })
	}
	port, status := freePort(t), freePort(t)
	master := "spark://" + net.JoinHostPort(host, port)
	start("master.Master", "--port", port, "--webui-port", status)
	for range workers {
		start("worker.Worker", "--cores", "1", "--memory", "1g", "--webui-port", freePort(t), "--work-dir", t.TempDir(), master)
	}
	for deadline := time.Now().Add(3 * time.Minute); ; time.Sleep(time.Second) {
		var page []byte
		if response, err := http.Get("http://" + net.JoinHostPort(host, status) + "/json/"); err == nil {
			page, _ = io.ReadAll(response.Body)
			response.Body.Close()
		}
		if strings.Contains(string(page), fmt.Sprintf(`"aliveworkers" : %d`, workers)) {
			break
		} else if time.Now().After(deadline) {
			t.Fatalf("the workers did not join the master, which says: %s", page)
		}
	}
	return func(dir, sql string) []string {
		script := filepath.Join(dir, "query.sql")
		must(t, os.WriteFile(script, []byte(sql), 0o600))
		command := exec.Command("spark-sql", "--master", master, "-S", "-f", script, "--conf", "spark.ui.enabled=false",
			"--conf", "spark.sql.catalogImplementation=in-memory", "--conf", "spark.sql.shuffle.partitions=4")
		command.Dir, command.Env = dir, env
		out, err := command.Output()
		if failed, ok := errors.AsType[*exec.ExitError](err); ok {
			t.Fatalf("%v\n%s", err, failed.Stderr)
		}
		must(t, err)
		t.Logf("%s\n%s", sql, out)
		return strings.Split(strings.TrimSpace(string(out)), "\n")
	}
}

func freePort(t *testing.T) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	defer listener.Close()
	_, port, err := net.SplitHostPort(listener.Addr().String())
	must(t, err)
	return port
}
