package site_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/dvkit/dvkit/test/testproject"
)

// chain is a vault of hubs in a row, each with two satellites whose long names differ in the middle, and a bridge.
func chain(t *testing.T, hubs int) string {
	p := testproject.New(t)
	p.Write("seeds/rows.csv", "id,parent,a,b,day\n1,2,x,y,2024-01-01\n")
	for i := range hubs {
		part := fmt.Sprintf(`
stages: [{name: stg_%[1]d, source_model: rows, ldts: day, rsrc: "!x",
  hashed_columns: {hk_%[1]d: [id], hk_%[2]d: [parent], hk_l%[1]d: [id, parent]}}]
hubs: [{name: h_%[1]d, hashkey: hk_%[1]d, source_models: [stg_%[1]d]}]
satellites:
  - {name: customer_billing_details_a%[1]d_from_the_main_accounting_system_s,
     parent_hashkey: hk_%[1]d, source_model: stg_%[1]d, src_payload: [a]}
  - {name: customer_billing_details_b%[1]d_from_the_main_accounting_system_s,
     parent_hashkey: hk_%[1]d, source_model: stg_%[1]d, src_payload: [b]}
`, i, i+1)
		if i+1 < hubs {
			part += fmt.Sprintf("links: [{name: l_%[1]d, link_hashkey: hk_l%[1]d, foreign_hashkeys: [hk_%[1]d, hk_%[2]d]}]", i, i+1)
		}
		p.Write(fmt.Sprintf("models/part_%d.yml", i), part)
	}
	p.Write("models/bridge.yml", `
snapshot_controls: [{name: days, start_date: '2024-01-01', end_date: '2024-01-02', daily_snapshot_time: '07:00:00'}]
bridges: [{name: span_b, hub: h_0, links: [l_0, l_1], snapshot_relation: days}]`)
	p.Run(0, "docs", "generate")
	return p.Read("target/index.html")
}

// TestLegibleInEachBrowser lets testdata/frame.html show the page at two widths, so it needs no driver for the browser.
func TestLegibleInEachBrowser(t *testing.T) {
	starters := map[string]func(t *testing.T, profile, url string) []string{
		"chromium": func(t *testing.T, profile, url string) []string {
			return []string{
				findBrowser(t), "--headless", "--no-sandbox", "--disable-gpu", "--disable-background-networking",
				"--disable-component-update",
				"--remote-debugging-port=0", "--window-size=1500,900", "--user-data-dir=" + profile, url,
			}
		},
		"firefox": func(t *testing.T, profile, url string) []string {
			program := findProgram(t, "DVKIT_TEST_FIREFOX", "firefox", "firefox-esr")
			// The test's server is its proxy, and refuses all that is not for the test.
			_, port, _ := strings.Cut(strings.TrimPrefix(url, "http://"), ":")
			preferences := `user_pref("network.proxy.type", 1); user_pref("network.proxy.failover_direct", false);
user_pref("network.proxy.http", "127.0.0.1"); user_pref("network.proxy.http_port", ` + port + `);
user_pref("network.proxy.ssl", "127.0.0.1"); user_pref("network.proxy.ssl_port", ` + port + `);`
			if err := os.WriteFile(filepath.Join(profile, "user.js"), []byte(preferences), 0o666); err != nil {
				t.Fatal(err)
			}
			return []string{program, "--headless", "--no-remote", "--profile", profile, url}
		},
	}
	page := chain(t, 11)
	for name, starter := range starters {
		t.Run(name, func(t *testing.T) {
			reports := make(chan string, 1)
			mux := http.NewServeMux()
			mux.HandleFunc("GET 127.0.0.1/{$}", func(w http.ResponseWriter, r *http.Request) {
				http.ServeFile(w, r, "testdata/frame.html")
			})
			mux.HandleFunc("GET 127.0.0.1/page", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, page) })
			mux.HandleFunc("POST 127.0.0.1/report", func(_ http.ResponseWriter, r *http.Request) {
				report, _ := io.ReadAll(r.Body) // what is cut short fails the comparison
				reports <- string(report)
			})
			server := httptest.NewServer(mux)
			defer server.Close()
			profile, err := os.MkdirTemp("", "dvkit-browser")
			if err != nil {
				t.Fatal(err)
			}
			defer os.RemoveAll(profile) // a browser's helpers may still write to it, which t.TempDir takes for a failure
			arguments := starter(t, profile, server.URL)
			browser := exec.Command(arguments[0], arguments[1:]...)
			browser.Env = append(os.Environ(), "HOME="+profile)
			if err := browser.Start(); err != nil {
				t.Fatal(err)
			}
			defer browser.Wait()                       //nolint:errcheck // it is stopped
			defer browser.Process.Signal(os.Interrupt) //nolint:errcheck // it may have ended
			select {
			case report := <-reports:
				if report != "16 views, no faults" {
					t.Error(report)
				}
			case <-time.After(2 * patience):
				t.Error("the browser sent no report")
			}
		})
	}
}
